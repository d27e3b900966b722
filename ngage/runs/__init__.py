"""Whole runs: options, budgets, folders and workers."""

from ngage.runs.api import assess, evolve, sample, train
from ngage.runs.result import Interrupted, Progress, Result

__all__ = ["Interrupted", "Progress", "Result", "assess", "evolve", "sample", "train"]
