"""A run, generation by generation. It holds no clock values, so one seed gives one history."""

from typing import Any, NamedTuple


class Record(NamedTuple):
    """The totals and the champion after one generation of `evolve`, or one spell of `train`."""

    generation: int
    evaluations: int
    steps: int
    fitness: float
    size: int
    # Those in force, as "cross:scale:fine" or "hoist:symbol:Layer". After its prefix, no
    # symbol's name can be read as a number, a missing value or another column.
    probabilities: dict[str, float]

    def to_row(self) -> dict[str, Any]:
        """A row of history.csv."""
        row = self._asdict()
        del row["probabilities"]
        return row | self.probabilities
