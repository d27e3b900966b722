"""Rows with targets, as a supervised task and its baselines both see them."""

from typing import NamedTuple, Protocol

from ngage.data.one_hot import OneHotRows
from ngage.network import Floats, Mask
from ngage.network.table_encoding import Column


class Rows(NamedTuple):
    """Standardised inputs and targets. For classes, the targets are one-hot."""

    inputs: Floats | OneHotRows
    targets: Floats  # NaN at a step of a sequence that has none


class HasRows(Protocol):
    rows: Rows
    inputs: int
    outputs: int
    classes: bool
    targets: tuple[Column, ...]
    is_fed_back: Mask  # whether an output's last target is an input

    @property
    def is_series(self) -> bool: ...
