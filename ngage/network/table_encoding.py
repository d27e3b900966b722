"""What a network remembers of the table that it learned from: the key `table` of its file."""

import base64
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

from ngage.errors import NgageError
from ngage.network.fields import field, listed, text
from ngage.network.topology import Topology

_WHERE = '"table"'


class Column(NamedTuple):
    name: str
    categories: tuple[str, ...] | None = None  # None for numbers

    @property
    def width(self) -> int:
        return 1 if self.categories is None else len(self.categories)

    def to_dict(self) -> dict[str, Any]:
        categories = {"categories": list(self.categories)} if self.categories else {}
        return {"name": self.name, **categories}


class Split(NamedTuple):
    """Enough to part the same rows in the same way, and to know a used row in other data."""

    seed: int = 0
    data: str = ""  # a hash of all the rows
    held_out: bytes = b""  # a bit for each row
    seen: bytes = b""  # four bytes for each row that ever taught or judged the network


class TableEncoding(NamedTuple):
    header: tuple[str, ...]
    columns: tuple[Column, ...]  # the inputs; a sequence's last is the target, one row earlier
    target: Column | None
    sequence: bool
    split: Split = Split()

    @classmethod
    def of(cls, extras: Mapping[str, Any], topology: Topology) -> "TableEncoding | None":
        """The encoding among a network's extra keys, if any. Raises `NgageError` if damaged."""
        if "table" not in extras:
            return None
        entry = extras["table"]
        scaling = field(extras, "scaling", f"a network with a {_WHERE}")
        columns = tuple(map(_column, listed(entry, "columns", _WHERE, 1, sys.maxsize)))
        target = None if field(entry, "target", _WHERE) is None else _column(entry["target"])
        sequence = field(entry, "sequence", _WHERE)
        if not isinstance(sequence, bool) or (sequence and columns[-1] != target):
            raise NgageError(
                f'"sequence" of {_WHERE} must be false, or true with the target as the last column'
            )
        if sum(column.width for column in columns) != len(topology.inputs):
            raise NgageError(f'"columns" of {_WHERE} do not match the network\'s inputs')
        if target and target.width != len(topology.outputs):
            raise NgageError(f'"target" of {_WHERE} does not match the network\'s outputs')
        if (target is not None and not target.categories) != bool(scaling.get("outputs")):
            raise NgageError(
                '"scaling" must have outputs when, and only when, the target is numbers'
            )
        split = _split(field(entry, "split", _WHERE))
        return cls(_texts(entry, "header", _WHERE), columns, target, sequence, split)

    def to_extras(self) -> dict[str, Any]:
        split = {
            key: base64.b64encode(value).decode() if isinstance(value, bytes) else value
            for key, value in self.split._asdict().items()
        }
        entry = {
            "header": list(self.header),
            "columns": [column.to_dict() for column in self.columns],
            "target": self.target and self.target.to_dict(),
            "sequence": self.sequence,
            "split": split,
        }
        return {"table": entry}


def _column(entry: Any) -> Column:
    where = f"a column of {_WHERE}"
    name = text(field(entry, "name", where), f'"name" of {where}')
    return Column(name, _texts(entry, "categories", where) if "categories" in entry else None)


def _texts(entry: Any, key: str, where: str) -> tuple[str, ...]:
    values = listed(entry, key, where, 1, sys.maxsize)
    return tuple(text(value, f'each of "{key}" of {where}') for value in values)


def _split(entry: Any) -> Split:
    where = f'"split" of {_WHERE}'
    seed = field(entry, "seed", where)
    if type(seed) is not int or seed < 0:
        raise NgageError(f'"seed" in {where} must be a whole number from 0, not {seed!r:.40}')
    data, *packed = (
        text(field(entry, key, where), f'"{key}" in {where}') for key in Split._fields[1:]
    )
    try:
        held_out, seen = (base64.b64decode(each, validate=True) for each in packed)
    except ValueError:
        raise NgageError(f"{where} is damaged: it is not base64") from None
    if not held_out or len(seen) % 4:
        raise NgageError(f"{where} is cut off")
    return Split(seed, data, held_out, seen)
