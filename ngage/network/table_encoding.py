"""What a network remembers of the table that it learned from: the key `table` of its file."""

import base64
import sys
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from ngage.errors import NgageError
from ngage.network.fields import field, listed, text, whole
from ngage.network.topology import Topology

_WHERE = '"table"'


class Column(NamedTuple):
    name: str
    categories: tuple[str, ...] | None = None  # None for numbers
    dates: str | None = None  # the format, if the numbers are dates, as seconds since 1970
    unit: str | None = None  # as its numbers were written

    @property
    def width(self) -> int:
        return 1 if self.categories is None else len(self.categories)

    def to_dict(self) -> dict[str, Any]:
        categories = {"categories": list(self.categories)} if self.categories else {}
        details = {
            key: text for key in ("dates", "unit") if (text := getattr(self, key)) is not None
        }
        return {"name": self.name, **categories, **details}


def spans(columns: Sequence[Column]) -> list[slice]:
    """Where each column is in a row of inputs or outputs."""
    ends = accumulate(column.width for column in columns)
    return [slice(end - column.width, end) for column, end in zip(columns, ends, strict=True)]


class Split(NamedTuple):
    """Enough to part the same rows in the same way, and to know a used row in other data."""

    seed: int = 0
    data: str = ""  # a hash of all the rows
    held_out: bytes = b""  # a bit for each row
    seen: bytes = b""  # four bytes for each row that the network was trained or selected on
    context: int = 0  # rows that a hash covers, in float32; with 0, 16 steps or 1 row, in float64


class TableEncoding(NamedTuple):
    header: tuple[str, ...]
    columns: tuple[Column, ...]  # the inputs; a sequence's last are the `previous` targets
    targets: tuple[Column, ...]  # none for a map
    sequence: bool
    split: Split = Split()
    time: tuple[Column, ...] | None = ()  # that order the rows; None where a file does not say

    @property
    def previous(self) -> tuple[Column, ...]:
        """The targets whose values one row earlier are inputs."""
        return tuple(column for column in self.columns if self.sequence and column in self.targets)

    @property
    def present(self) -> tuple[Column, ...]:
        """The inputs that a row itself gives."""
        return self.columns[: len(self.columns) - len(self.previous)]

    @classmethod
    def of(cls, extras: Mapping[str, Any], topology: Topology) -> "TableEncoding | None":
        """The encoding among a network's extra keys, if any. Raises `NgageError` if damaged."""
        if "table" not in extras:
            return None
        entry = extras["table"]
        scaling = field(extras, "scaling", f"a network with a {_WHERE}")
        columns, target = _columns(entry, "columns", 1), field(entry, "target", _WHERE)
        targets = (
            ()
            if target is None
            else (_column(target),)
            if isinstance(target, dict)
            else _columns(entry, "target", 2)
        )
        sequence, split = field(entry, "sequence", _WHERE), _split(field(entry, "split", _WHERE))
        time = _columns(entry, "time", 0) if "time" in entry else None
        found = cls(_texts(entry, "header", _WHERE), columns, targets, sequence, split, time)
        due = {target for target in targets if not target.categories}
        if not isinstance(sequence, bool) or (
            sequence
            and not (
                targets and due <= {*found.previous} and columns == found.present + found.previous
            )
        ):
            raise NgageError(
                f'"sequence" of {_WHERE} must be false, or true with the target as the last column'
            )
        if sum(column.width for column in columns) != len(topology.inputs):
            raise NgageError(f'"columns" of {_WHERE} do not match the network\'s inputs')
        if targets and sum(target.width for target in targets) != len(topology.outputs):
            raise NgageError(f'"target" of {_WHERE} does not match the network\'s outputs')
        if bool(due) != bool(scaling.get("outputs")):
            raise NgageError('"scaling" must have outputs when, and only when, a target is numbers')
        return found

    def to_extras(self) -> dict[str, Any]:
        split = {
            key: base64.b64encode(value).decode() if isinstance(value, bytes) else value
            for key, value in self.split._asdict().items()
            if key != "context" or value
        }
        targets = [target.to_dict() for target in self.targets]
        entry = {
            "header": list(self.header),
            "columns": [column.to_dict() for column in self.columns],
            "target": targets if len(targets) > 1 else next(iter(targets), None),
            "sequence": self.sequence,
            "split": split,
        }
        if self.time is not None:
            entry["time"] = [column.to_dict() for column in self.time]
        return {"table": entry}


def _columns(entry: Any, key: str, fewest: int) -> tuple[Column, ...]:
    return tuple(map(_column, listed(entry, key, _WHERE, fewest, sys.maxsize)))


def _column(entry: Any) -> Column:
    where = f"a column of {_WHERE}"
    return Column(
        text(field(entry, "name", where), f'"name" of {where}'),
        _texts(entry, "categories", where) if "categories" in entry else None,
        *(
            text(entry[key], f'"{key}" of {where}') if key in entry else None
            for key in ("dates", "unit")
        ),
    )


def _texts(entry: Any, key: str, where: str) -> tuple[str, ...]:
    values = listed(entry, key, where, 1, sys.maxsize)
    return tuple(text(value, f'each of "{key}" of {where}') for value in values)


def _split(entry: Any) -> Split:
    where = f'"split" of {_WHERE}'
    seed = field(entry, "seed", where)
    if type(seed) is not int or seed < 0:
        raise NgageError(f'"seed" in {where} must be a whole number from 0, not {seed!r:.40}')
    data, *packed = (
        text(field(entry, key, where), f'"{key}" in {where}') for key in Split._fields[1:4]
    )
    try:
        held_out, seen = (base64.b64decode(each, validate=True) for each in packed)
    except ValueError:
        raise NgageError(f"{where} is damaged: it is not base64") from None
    if not held_out or len(seen) % 4:
        raise NgageError(f"{where} is cut off")
    context = whole(entry.get("context", 0), f'"context" in {where}', 0, 16)
    return Split(seed, data, held_out, seen, context)
