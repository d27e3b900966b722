"""Control: a network acts in a world or a Gymnasium environment, and scores its mean return."""

from ngage.tasks.control.task import Control

__all__ = ["Control"]
