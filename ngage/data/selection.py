"""Which columns of a new table are a network's inputs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ngage.data.columns import (
    CLASSIFICATION,
    JOBS,
    UselessError,
    categories,
    counts_rows,
    read_input,
)
from ngage.data.encoding import codes_of
from ngage.data.one_hot import varies
from ngage.data.sheet import Cells, Sheet
from ngage.errors import NgageError, suggestion
from ngage.network import Floats, Integers
from ngage.network.table_encoding import Column

MAX_VALUES = 100_000_000  # rows times inputs
NAMING_OPTIONS = ("target", "exclude", "keep")


@dataclass(frozen=True, kw_only=True)
class Wishes:
    """What the user asks to be learned."""

    target: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    job: str | None = None
    sequence: bool = False
    horizon: int = 0
    known: tuple[str, ...] = ()
    simulate: bool = False
    group: str | None = None

    def __post_init__(self) -> None:
        if self.job not in (None, *JOBS):
            raise NgageError(f"unknown job {self.job!r:.60}{suggestion(str(self.job), JOBS)}")
        if self.job and not (self.target or self.sequence):
            raise NgageError("--job says what the target is, so give --target too")
        if self.horizon and self.simulate:
            raise NgageError("give --horizon to forecast, or --simulate, but not both")
        if self.known and not self.horizon:
            raise NgageError("--known is for a forecast, so give --horizon too")
        if (self.horizon or self.simulate) and self.job == CLASSIFICATION:
            raise NgageError("--horizon and --simulate are for numbers, so leave out --job")

    def columns(self, sheet: Sheet) -> list[list[Cells]]:
        """The targets, the columns to exclude, and those to keep."""
        named: dict[Cells, str] = {}
        for option in NAMING_OPTIONS:
            for name in getattr(self, option):
                first = named.setdefault(sheet.require(name, f"for --{option}"), option)
                if first != option:
                    raise sheet.error(f"'{name}' is given to both --{first} and --{option}")
        return [[cells for cells in named if named[cells] == option] for option in NAMING_OPTIONS]


class Selection:
    """The columns that can teach something, each with its values, and why the others cannot."""

    def __init__(self, sheet: Sheet, excluded: Sequence[Cells], kept: Sequence[Cells]) -> None:
        self.sheet, self.kept = sheet, {cells.name for cells in kept}
        self.left_out = {cells.name: "excluded" for cells in excluded}
        self.inputs: dict[Column, Floats] = {}

    def read(self, candidates: Sequence[Cells], sequence: bool) -> None:
        for name in (cells.name for cells in candidates if cells.name not in self.left_out):
            try:  # `require` refuses two columns of one name
                column, values = read_input(self.sheet.require(name), keep=name in self.kept)
                self.inputs[column] = values
            except UselessError as reason:
                self.left_out[name] = str(reason)
        # A count of the rows gives away a sorted table's target. Alone, it is the x of y = f(x).
        counters = [c for c, v in self.inputs.items() if not c.categories and counts_rows(v)]
        if sequence or sum(map(varies, self.inputs.values())) > len(counters):
            for column in counters:
                self.leave_out(column, "it numbers the rows")

    def fit(self, training: Integers) -> None:
        """Keep only the categories of the training rows, and the columns that vary among them."""
        read, self.inputs = self.inputs, {}
        for column, values in read.items():
            if column.categories:
                text = self.sheet.require(column.name).text()
                labels = categories(text[training])
                column, values = Column(column.name, labels), codes_of(text, labels)
            self.inputs[column] = values
            if column.name in self.kept and np.isnan(values[training]).all():
                raise self.sheet.error(f"'{column.name}' has no value in the training rows")
            if not varies(values[training]):
                self.leave_out(column, "empty or constant in the training rows")
        if sum(column.width for column in self.inputs) * len(self.sheet.rows) > MAX_VALUES:
            raise self.sheet.error(
                f"rows times inputs is past the limit of {MAX_VALUES:,}; --exclude some columns"
            )

    @property
    def reasons(self) -> str:
        return ", ".join(f"'{name}' ({reason})" for name, reason in self.left_out.items())

    def leave_out(self, column: Column, reason: str) -> None:
        if column.name not in self.kept:
            self.left_out[column.name] = reason
            self.inputs.pop(column, None)
