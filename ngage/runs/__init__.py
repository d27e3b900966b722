"""Whole runs: options, budgets, folders and workers."""

from ngage.runs.history import History, Record
from ngage.runs.result import Interrupted, Progress, Result, TradeOff
from ngage.runs.series import Series
from ngage.runs.stored import StoredRun

__all__ = [
    "History",
    "Interrupted",
    "Progress",
    "Record",
    "Result",
    "Series",
    "StoredRun",
    "TradeOff",
]
