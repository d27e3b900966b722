"""Which columns of a new table are a network's inputs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from ngage.data import columns
from ngage.data.encoding import codes_of
from ngage.data.one_hot import varies
from ngage.data.sheet import Sheet
from ngage.errors import NgageError, suggestion
from ngage.network import Floats, Integers
from ngage.network.table_encoding import Column

MAX_VALUES = 100_000_000  # rows times inputs


@dataclass(frozen=True, kw_only=True)
class Wishes:
    """What the user asks to be learned."""

    target: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    job: str | None = None
    sequence: bool = False

    def __post_init__(self) -> None:
        if self.job not in (None, *columns.JOBS):
            raise NgageError(
                f"unknown job {self.job!r:.60}{suggestion(str(self.job), columns.JOBS)}"
            )
        if self.job and not (self.target or self.sequence):
            raise NgageError("--job says what the target is, so give --target too")

    def places(self, sheet: Sheet) -> tuple[list[int], list[int], list[int]]:
        """Those of the targets, and of the columns to exclude and to keep."""
        found: dict[int, str] = {}
        for option in ("target", "exclude", "keep"):
            for name in getattr(self, option):
                if (
                    found.setdefault(place := sheet.require(name, f"for --{option}"), option)
                    != option
                ):
                    raise sheet.error(f"'{name}' is given to both --{found[place]} and --{option}")
        target, exclude, keep = (
            [place for place in found if found[place] == option]
            for option in ("target", "exclude", "keep")
        )
        return target, exclude, keep


class Selection:
    """The columns that can teach something, each with its values, and why the others cannot."""

    def __init__(
        self,
        sheet: Sheet,
        targets: Collection[int],
        left_out: dict[int, str],
        keep: Sequence[int],
        sequence: bool,
    ) -> None:
        self.sheet, self.keep = sheet, [sheet.names[place] for place in keep]
        self.left_out = {sheet.names[p]: why for p, why in left_out.items() if p not in keep}
        self.inputs: dict[Column, Floats] = {}
        for place, name in enumerate(sheet.names):
            if place not in targets and name not in self.left_out:
                try:
                    column, values = columns.read_input(
                        sheet, sheet.require(name), keep=place in keep
                    )
                    self.inputs[column] = values
                except columns.UselessError as reason:
                    self.left_out[name] = str(reason)
        # A count of the rows gives away a sorted table's target. Alone, it is the x of y = f(x).
        counters = [
            c for c, v in self.inputs.items() if not c.categories and columns.counts_rows(v)
        ]
        if sequence or sum(map(varies, self.inputs.values())) > len(counters):
            for column in counters:
                self._drop(column, "it numbers the rows")

    def fit(self, training: Integers) -> None:
        """Keep only the categories of the training rows, and the columns that vary among them."""
        fitted = {}
        for column, values in self.inputs.items():
            if column.categories:
                cells = self.sheet.text(self.sheet.require(column.name))
                column = column._replace(categories=columns.categories(cells[training]))
                values = codes_of(cells, column.categories or ())
            fitted[column] = values
        self.inputs = fitted
        for column, values in list(fitted.items()):
            if np.isnan(values[training]).all() and column.name in self.keep:
                raise self.sheet.error(f"'{column.name}' has no value in the training rows")
            if not varies(values[training]):
                self._drop(column, "empty or constant in the training rows")
        if sum(column.width for column in self.inputs) * len(self.sheet.rows) > MAX_VALUES:
            raise self.sheet.error(
                f"rows times inputs is past the limit of {MAX_VALUES:,}; --exclude some columns"
            )

    @property
    def reasons(self) -> str:
        return ", ".join(f"'{name}' ({reason})" for name, reason in self.left_out.items())

    def _drop(self, column: Column, reason: str) -> None:
        if column.name not in self.keep:
            self.left_out[column.name] = reason
            del self.inputs[column]
