"""Named columns of cells, with the place of each in the user's file."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ngage.errors import NgageError, listing, suggestion
from ngage.network import Integers
from ngage.network.cells import folded


@dataclass
class Sheet:
    source: str
    delimiter: str
    names: tuple[str, ...]
    has_header: bool
    columns: list[pl.Series]  # text; from a DataFrame, also numbers
    rows: Integers  # the number in the file of each row of data
    notes: list[str]  # how the file was treated; whatever reads the sheet adds to them

    def text(self, column: int, rows: int | None = None) -> pl.Series:
        """The cells of a column, or of its first rows, with no space around them."""
        return stripped(self.columns[column][:rows])

    def find(self, name: str) -> int | None:
        """The column of this name, or else of this name in another letter case."""
        if self.names.count(name) == 1:
            return self.names.index(name)
        found = [i for i, other in enumerate(self.names) if folded(other) == folded(name)]
        if len(found) > 1:
            raise self.error(
                f"columns {found[0] + 1} and {found[1] + 1} are both named '{name}'; rename one"
            )
        return found[0] if found else None

    def require(self, name: str, purpose: str = "") -> int:
        if (found := self.find(name)) is not None:
            return found
        hint = suggestion(name, self.names)
        if not self.has_header:
            hint = f"; with no header, they are 'column 1' to 'column {len(self.names)}'"
        raise self.error(f"there is no column '{name}' {purpose}{hint}")

    def keep(self, rows: Integers) -> None:
        """Only these rows, in this order."""
        if not np.array_equal(rows, np.arange(len(self.rows))):
            self.rows, self.columns = self.rows[rows], [cells[rows] for cells in self.columns]

    def error(self, problem: str) -> NgageError:
        return NgageError(f"{self.source}: {problem}")

    def cell_error(self, row: int, column: int, problem: str) -> NgageError:
        place = f"row {self.rows[row]}, column '{self.names[column]}'"
        return self.error(f"{place}: {self.text(column)[int(row)][:60]!r} {problem}")

    def mention(self, rows: Integers, most: int = 3) -> str:
        return mention(np.sort(self.rows[rows]).tolist(), most)


def mention(numbers: Sequence[int], most: int = 3) -> str:
    return f"row{'s' * (len(numbers) > 1)} {listing(numbers, most)}"


def stripped(cells: pl.Series) -> pl.Series:
    return cells.cast(pl.String).str.strip_chars().fill_null("")


def factorised(cells: pl.Series) -> tuple[list[str], Integers]:
    """The distinct cells as they first appear, and the place of each cell among them."""
    distinct = cells.unique(maintain_order=True)
    return distinct.to_list(), cells.cast(pl.Enum(distinct)).to_physical().to_numpy().astype(int)
