"""A run, generation by generation. It holds no clock values, so one seed gives one history."""

import csv
from array import array
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike

from ngage.analysis.tabulation import as_csv
from ngage.errors import NgageError
from ngage.network import Floats

HISTORY = "history.csv"
_TOTALS = ("generation", "evaluations", "steps", "fitness", "size")
_COUNTS = [place for place, name in enumerate(_TOTALS) if name != "fitness"]
_RULE = "rule:"


class Record(NamedTuple):
    """The totals and the best network after one generation of `evolve`, or a round of `train`."""

    generation: int
    evaluations: int
    steps: int
    fitness: float
    size: int
    # Those in force, as "cross:scale:fine" or "hoist:symbol:Layer". After its prefix, no
    # symbol's name can be read as a number, a missing value or another column.
    probabilities: dict[str, float]
    rules: dict[str, float]  # each rule's mean uses in a tree

    def to_row(self) -> dict[str, Any]:
        """A row of history.csv."""
        rules = {_RULE + label: uses for label, uses in self.rules.items()}
        return dict(zip(_TOTALS, self, strict=False)) | self.probabilities | rules


class History(Sequence[Record]):
    """Kept as bare numbers, since a night's run has a million records."""

    def __init__(self, names: Sequence[str] = _TOTALS, table: ArrayLike = ()) -> None:
        """Raises `ValueError` unless the table has a column for each name, the totals first."""
        self.names, values = tuple(names), np.asarray(table, np.float64)
        _check_names(self.names)
        if values.size and values.shape[1:] != (len(names),):
            raise ValueError("its rows do not fit its columns")
        self._values = array("d", values.tobytes())
        if not (np.abs(self.table()[:, _COUNTS]) < 2**63).all():
            raise ValueError("it has a count that is out of range")

    @classmethod
    def read(cls, path: Path) -> History:
        try:
            with path.open(encoding="utf-8-sig", newline="") as file:
                return cls(*_parse(file))
        except OSError as error:
            raise NgageError(f"cannot read {path}: {error.strerror}") from None
        except (ValueError, csv.Error) as error:
            raise NgageError(
                f"{path} is cut off, or not as ngage wrote it: {error!s:.200}; "
                "put the original back, or move this file away"
            ) from None

    def append(self, record: Record) -> None:
        row = record.to_row()
        if not self:
            self.names = tuple(row)
        self._values.extend([row.get(name, 0) for name in self.names])

    def with_final_fitness(self, fitness: float) -> History:
        table = self.table()
        table[-1:, _TOTALS.index("fitness")] = fitness
        return History(self.names, table)

    def table(self) -> Floats:
        """(records, names): a copy."""
        return np.array(self._values).reshape(-1, len(self.names))

    @property
    def columns(self) -> dict[str, Floats]:
        """Each column of history.csv, by its name."""
        return dict(zip(self.names, self.table().T, strict=True))

    def to_csv(self) -> str:
        return as_csv(self.names, map(self._row, range(len(self))))

    def _row(self, index: int) -> list[Any]:
        width = len(self.names)
        *counts, fitness, size = self._values[index * width : index * width + len(_TOTALS)]
        rest = self._values[index * width + len(_TOTALS) : (index + 1) * width]
        return [*map(int, counts), fitness, int(size), *rest]

    def __len__(self) -> int:
        return len(self._values) // len(self.names)

    @overload
    def __getitem__(self, index: int) -> Record: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Record, ...]: ...
    def __getitem__(self, index: int | slice) -> Record | tuple[Record, ...]:
        if isinstance(index, slice):
            return tuple(self[each] for each in range(len(self))[index])
        row = dict(zip(self.names, self._row(range(len(self))[index]), strict=True))
        totals = {name: row.pop(name) for name in _TOTALS}
        rules = {k.removeprefix(_RULE): row.pop(k) for k in list(row) if k.startswith(_RULE)}
        return Record(**totals, probabilities=row, rules=rules)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<History: {len(self):,} records>"


def _check_names(names: Sequence[str]) -> None:
    if tuple(names[: len(_TOTALS)]) != _TOTALS:
        raise ValueError(f"its columns do not begin {','.join(_TOTALS)}")
    if len(set(names)) < len(names):
        raise ValueError("two of its columns have one name")


def _parse(lines: Iterable[str]) -> tuple[list[str], Floats]:
    reader, values = csv.reader(lines), array("d")
    rows = (row for row in reader if any(map(str.strip, row)))
    _check_names(names := next(rows, []))
    for row in rows:
        if len(row) != len(names):
            raise ValueError(f"line {reader.line_num} does not have {len(names)} cells")
        try:
            values.extend(map(float, row))
        except ValueError as error:
            raise ValueError(f"line {reader.line_num}: {error}") from None
    return names, np.reshape(values, (-1, len(names)))
