"""A Python file that needs only numpy. A user's text enters it only as a string literal."""

import inspect
from typing import Any

import numpy as np

from ngage.network import cells
from ngage.network.export.names import Names
from ngage.network.export.plan import Plan
from ngage.network.export.source_code import filled
from ngage.network.network import Network
from ngage.network.table_encoding import TableEncoding

_WIDTH = 100


def render(network: Network) -> bytes:
    plan, table = Plan.of(network), TableEncoding.of(network.extras, network.topology)
    late = (
        [one in table.earlier for one in table.present for _ in range(one.width)] if table else []
    )
    return filled(
        "standalone.py.jinja",
        {"literal": repr, "numbers": _numbers},
        topology=network.topology,
        scaling=network.scaling,
        table=table,
        late=np.flatnonzero(late).tolist(),
        rows_apart=plan.remembered and network.extras.get("sequence") is False,
        names=Names.of(network),
        plan=plan,
        cells=inspect.getsource(cells).partition("NamedTuple\n")[2].strip(),
        activations=sorted({layer.activation for layer in plan.layers}),
    )


def _numbers(values: Any, depth: int = 0) -> str:
    """An array as nested lists, for a line that is indented `depth` times."""
    array, margin = np.asarray(values), "    " * depth
    if array.size < _WIDTH and len(line := repr(array.tolist())) <= _WIDTH - 25:
        return line
    # Whole numbers are short, so their rows may share a line.
    if array.ndim == 1 or (array.ndim == 2 and array.dtype.kind == "i"):
        items = [f"{item}," for item in array.tolist()]
        count = max(1, (_WIDTH - len(margin) - 3) // (max(map(len, items)) + 1))
        lines = [" ".join(items[at : at + count]) for at in range(0, len(items), count)]
    else:
        lines = [f"{_numbers(row, depth + 1)}," for row in array]
    return "[\n" + "".join(f"{margin}    {line}\n" for line in lines) + f"{margin}]"
