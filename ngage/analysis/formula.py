"""A table's network as a formula, in the columns' own names and units."""

import json
import keyword
from collections.abc import Iterator
from functools import reduce
from itertools import count

import numpy as np

from ngage.analysis.column_use import effective, encoding_of
from ngage.analysis.expressions import Sum, Variable, Writer
from ngage.network import Activation, Network, NetworkLike
from ngage.network.scaling import Scale
from ngage.network.table_encoding import Column, TableEncoding, spans

_MOST_CONNECTIONS, _MOST_CHARACTERS = 30, 400
_FEWEST_DIGITS, _ALL_DIGITS = 4, 17
_TOLERANCE = 1e-3  # of a target's spread: what rounding may change on a typical row
_TYPICAL_ROWS = 200
_FAR = 10  # spreads from 0, past which a mean that is multiplied out would cancel digits
_FUNCTIONS = {*Activation, "previous", "seconds", "score"}


def formula(network: NetworkLike) -> str | None:
    """A line for each target; None if the network is recurrent, too large, or a map.

    Raises `NgageError` unless the network has learned from a table.
    """
    network = Network.of(network)
    encoding, core, scaling = encoding_of(network), effective(network), network.scaling
    assert scaling
    topology = core.topology
    if topology.has_delays or len(topology.connections) > _MOST_CONNECTIONS or not encoding.targets:
        return None
    scale = scaling.outputs or Scale.identity(len(topology.outputs))
    with np.errstate(all="ignore"):
        outputs = _outputs(core, list(_inputs(encoding, scaling.inputs)))
        sums = [Sum.of([(s, one)], m) for one, m, s in zip(outputs, *scale, strict=True)]
        text = _text(sums, encoding, scale)
    return text if text and len(text) <= _MOST_CHARACTERS else None


def _inputs(encoding: TableEncoding, scale: Scale) -> Iterator[Sum]:
    """Each input of the network, standardised, in terms of its column."""
    rng = np.random.default_rng(0)
    for column, span in zip(encoding.columns, spans(encoding.columns), strict=True):
        name = _name(column.name)
        name = f"previous({name})" if column in encoding.earlier else name
        name = name if column.dates is None else f"seconds({name})"
        drawn = rng.integers(column.width, size=_TYPICAL_ROWS)
        for place, (mean, spread) in enumerate(
            zip(scale.mean[span], scale.spread[span], strict=True)
        ):
            if column.categories:
                variable = Variable(_is(name, column.categories[place]), 1.0 * (drawn == place))
            else:
                variable = Variable(name, rng.normal(mean, spread, _TYPICAL_ROWS))
            centred = Sum({(variable,): 1.0}, -mean)
            if abs(mean) > _FAR * spread:
                centred = Sum(dict([centred.as_product]))
            yield Sum.of([(1 / spread, centred)])


def _outputs(network: Network, inputs: list[Sum]) -> list[Sum]:
    topology, weights = network.topology, network.weights
    values = dict(zip(topology.inputs, inputs, strict=True))
    for index, (activation, bias, _) in enumerate(topology.neurons):
        if activation:
            terms = (
                (weights[weight], reduce(Sum.times, (values[neuron] for neuron, _ in sources)))
                for target, sources, weight in topology.connections
                if target == index
            )
            values[index] = Sum.of(terms, weights[bias]).through(activation)
    return [values[output] for output in topology.outputs]


def _text(sums: list[Sum], encoding: TableEncoding, scale: Scale) -> str | None:
    """With the fewest digits that keep the answers; None if they overflow."""
    taken = {column.name for column in (*encoding.columns, *encoding.targets)}

    def writer(digits: int) -> Writer:
        return Writer(sums, digits, (f"h{n}" for n in count(1) if f"h{n}" not in taken))

    exact = list(map(writer(_ALL_DIGITS).write, sums))
    for rounding in map(writer, range(_FEWEST_DIGITS, _ALL_DIGITS + 1)):
        written = list(map(rounding.write, sums))
        errors = [abs(a.values - b.values).max() for a, b in zip(written, exact, strict=True)]
        if (errors <= _TOLERANCE * scale.spread).all():
            lines = rounding.definitions
            for target, span in zip(encoding.targets, spans(encoding.targets), strict=True):
                lines += _lines(target, [each.text for each in written[span]])
            return "\n".join(lines)
    return None


def _lines(target: Column, texts: list[str]) -> list[str]:
    name = _name(target.name)
    if not target.categories:
        return [f"{name} = {texts[0]}"]
    pairs = zip(target.categories, texts, strict=True)
    scores = [f"score{_is(name, category)} = {text}" for category, text in pairs]
    return [*scores, f"{name} = the class with the highest score"]


def _is(name: str, category: str) -> str:
    return f"({name} == {json.dumps(category, ensure_ascii=not category.isprintable())})"


def _name(name: str) -> str:
    """In backticks, as pandas and R have it, unless it can be read only as a name."""
    if name.isidentifier() and not keyword.iskeyword(name) and name not in _FUNCTIONS:
        return name
    shown = "".join(each if each.isprintable() else " " for each in name)
    return f"`{shown.replace('`', '``')}`"
