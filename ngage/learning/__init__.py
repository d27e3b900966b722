"""Weights for a fixed topology."""

from ngage.learning.learner import Effort, Learner, practise
from ngage.learning.protocol import Halt, Optimizer, Spell

__all__ = ["Effort", "Halt", "Learner", "Optimizer", "Spell", "practise"]
