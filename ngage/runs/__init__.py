"""Whole runs: options, budgets, folders and workers."""

from ngage.runs.api import assess, evolve, sample, train
from ngage.runs.history import Record
from ngage.runs.result import Interrupted, Progress, Result, TradeOff

__all__ = [
    "Interrupted",
    "Progress",
    "Record",
    "Result",
    "TradeOff",
    "assess",
    "evolve",
    "sample",
    "train",
]
