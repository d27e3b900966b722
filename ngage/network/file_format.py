"""The network file: JSON, described in docs/reference/network-file.md."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct

from ngage.errors import NgageError, counted, suggestion
from ngage.limits import MAX_CONNECTIONS, MAX_DELAY, MAX_FACTORS, MAX_FORMULAS, MAX_NEURONS
from ngage.network import fields
from ngage.network.activations import Activation
from ngage.network.fields import Count, Finite, convert
from ngage.network.formulas import NUMBER, OPERATIONS, WEIGHT, Formula
from ngage.network.scaling import Scaling
from ngage.network.table_encoding import TableEncoding
from ngage.network.topology import Connection, Neuron, Source, Topology
from ngage.network.weights import Floats, WeightKind, WeightSpec

FORMAT = "ngage-network"
VERSION = 1
MAX_FILE_BYTES = 500_000_000
_WHAT = "a network file"
_CORE_KEYS = ("format", "version", "inputs", "outputs", "neurons", "connections")
_DEFAULT_SPEC = WeightSpec()
_ENCODER = json.JSONEncoder(allow_nan=False)

_NAMES = ("input", *Activation)


class _Range(Struct, array_like=True, forbid_unknown_fields=True):
    low: Finite
    high: Finite


class _Spec(Struct):
    kind: WeightKind = WeightKind.REAL
    range: Any = (-1, 1)  # a `_Range`, but that of a fixed weight is not read
    shared: Count = -1
    formula: Count = -1


class _Formula(Struct, gc=False):
    operation: str
    of: tuple[Count, ...] = ()
    value: Finite = 0.0
    value_spec: _Spec | None = None


class _Formulas(Struct):
    formulas: Annotated[list[_Formula], Meta(max_length=MAX_FORMULAS)]


class _Neuron(Struct):
    """One that is no input, its activation aside."""

    bias: Finite
    initial: Finite
    bias_spec: _Spec | None = None


class _Source(Struct, gc=False):  # there may be millions, and the collector would scan them all
    neuron: Count
    delay: Annotated[int, Meta(ge=0, le=MAX_DELAY)]


class _Connection(Struct, gc=False, rename={"sources": "from"}):
    to: Count
    sources: Annotated[list[_Source], Meta(min_length=1, max_length=MAX_FACTORS)]
    weight: Finite
    weight_spec: _Spec | None = None


class _File(Struct):
    inputs: list[Count]
    outputs: Annotated[list[Count], Meta(min_length=1, max_length=MAX_NEURONS)]
    neurons: Annotated[list[dict[str, Any]], Meta(min_length=1, max_length=MAX_NEURONS)]
    connections: Annotated[list[_Connection], Meta(max_length=MAX_CONNECTIONS)]


def encode(topology: Topology, weights: Floats, extras: Mapping[str, Any]) -> dict[str, Any]:
    values = weights.tolist()
    uses = topology.uses()
    groups: dict[int, int] = {}

    def weight_keys(key: str, index: int) -> dict[str, Any]:
        spec = topology.specs[index]
        details: dict[str, Any] = {}
        if spec != _DEFAULT_SPEC:
            details["kind"] = spec.kind.value
            if spec.kind is WeightKind.FORMULA:
                details["formula"] = spec.formula
            elif spec.kind is not WeightKind.FIXED:
                details["range"] = [spec.low, spec.high]
        if uses[index] > 1:
            details["shared"] = groups.setdefault(index, len(groups))
        return {key: values[index], f"{key}_spec": details} if details else {key: values[index]}

    def formula(operation: str, operands: tuple[int, ...], number: float) -> dict[str, Any]:
        if operation == WEIGHT:
            return {"operation": operation, **weight_keys("value", operands[0])}
        rest = {"value": number} if operation == NUMBER else {"of": list(operands)}
        return {"operation": operation, **rest}

    return {
        "format": FORMAT,
        "version": VERSION,
        "inputs": list(topology.inputs),
        "outputs": list(topology.outputs),
        "neurons": [
            {"activation": activation.value, **weight_keys("bias", bias), "initial": initial}
            if activation
            else {"activation": "input"}
            for activation, bias, initial in topology.neurons
        ],
        "connections": [
            {
                "to": target,
                "from": [{"neuron": neuron, "delay": delay} for neuron, delay in sources],
                **weight_keys("weight", weight),
            }
            for target, sources, weight in topology.connections
        ],
        **({"formulas": [formula(*one) for one in topology.formulas]} if topology.formulas else {}),
        **extras,
    }


def layout(content: Mapping[str, Any]) -> str:
    """JSON with one neuron or connection a line, which reads and diffs well."""

    def text(key: str, value: Any) -> str:
        if key in ("neurons", "connections", "formulas") and isinstance(value, list) and value:
            return "[\n    " + ",\n    ".join(_dump(entry, key) for entry in value) + "\n  ]"
        return _dump(value, f'"{key}"')

    lines = [f"  {json.dumps(key)}: {text(key, value)}" for key, value in content.items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _dump(value: Any, what: str) -> str:
    try:
        return _ENCODER.encode(value)
    except (TypeError, ValueError) as error:
        raise NgageError(f"the network's {what} cannot be written as JSON: {error}") from None


def read(path: Path) -> tuple[Topology, list[float], dict[str, Any]]:
    """The topology, weights and extra keys of a network file."""
    return fields.read(path, decode, _WHAT, MAX_FILE_BYTES)


def decode(content: Any) -> tuple[Topology, list[float], dict[str, Any]]:
    fields.version(content, FORMAT, VERSION, _WHAT)
    file, weights = convert(content, _File, "the file"), _Weights()
    neurons = tuple(
        _neuron(entry, weights, f"neuron {index}") for index, entry in enumerate(content["neurons"])
    )
    connections = tuple(
        _connection(entry, weights, f"connection {index}", neurons)
        for index, entry in enumerate(file.connections)
    )
    if sorted(file.inputs) != [i for i, neuron in enumerate(neurons) if not neuron.activation]:
        raise NgageError('"inputs" must list each neuron whose activation is "input", once')
    if max(file.outputs) >= len(neurons):
        raise NgageError(f'"outputs" lists neuron {max(file.outputs)}, which does not exist')
    extras = {key: value for key, value in content.items() if key not in _CORE_KEYS}
    formulas = _formulas(extras, weights)
    topology = Topology(
        tuple(file.inputs),
        tuple(file.outputs),
        neurons,
        connections,
        tuple(weights.specs),
        formulas,
    )
    if formulas and not np.allclose(topology.completed(weights.values), weights.values, 1e-6, 1e-9):
        raise NgageError(
            'a weight of the kind "formula" is not what its formula gives; to set it by hand, '
            "delete its spec"
        )
    for key, value in extras.items():
        fields.check_nesting(value, f'"{key}"')
        _dump(value, f'"{key}"')
    Scaling.of(extras, topology)
    TableEncoding.of(extras, topology)
    return topology, weights.values, extras


class _Weights:
    def __init__(self) -> None:
        self.values: list[float] = []
        self.specs: list[WeightSpec] = []
        self._groups: dict[int, int] = {}

    def add(self, value: float, details: _Spec | None, where: str) -> int:
        """Record a weight, and give its index."""
        spec, index = _DEFAULT_SPEC, len(self.values)
        if details:
            spec = _spec(details, value, where)
            if details.shared >= 0:
                index = self._groups.setdefault(details.shared, index)
        if index == len(self.values):
            self.values.append(value)
            self.specs.append(spec)
        elif (value, spec) != (self.values[index], self.specs[index]):
            raise NgageError(f"{where} shares a weight that has another value or kind elsewhere")
        return index


def _formulas(extras: dict[str, Any], weights: _Weights) -> tuple[Formula, ...]:
    """Taken out of the extras if some weight needs them."""
    last = max((spec.formula for spec in weights.specs), default=-1)
    if last < 0:
        return ()
    entries, formulas = convert(extras, _Formulas, "the file").formulas, []
    del extras["formulas"]
    if last >= len(entries):
        raise NgageError(f"a weight is given by formula {last}, which does not exist")
    for index, entry in enumerate(entries):
        name, where = entry.operation, f"formula {index}"
        if name == WEIGHT:
            if entry.value_spec and entry.value_spec.kind is WeightKind.FORMULA:
                raise NgageError(f"{where} reads a weight that is itself computed")
            formulas.append(Formula(name, (weights.add(entry.value, entry.value_spec, where),)))
        elif name == NUMBER:
            formulas.append(Formula(name, (), entry.value))
        elif name not in OPERATIONS:
            hint = suggestion(name, [WEIGHT, NUMBER, *OPERATIONS])
            raise NgageError(f'"operation" of {where} is {name!r:.40}{hint}')
        elif len(entry.of) != OPERATIONS[name].operands or max(entry.of) >= index:
            wanted = counted(OPERATIONS[name].operands, "earlier formula")
            raise NgageError(f'"of" of {where} must list {wanted}')
        else:
            formulas.append(Formula(name, entry.of))
    return tuple(formulas)


def _neuron(entry: dict[str, Any], weights: _Weights, where: str) -> Neuron:
    if (name := entry.get("activation")) == "input":
        return Neuron()
    if name not in _NAMES:
        raise NgageError(f'"activation" of {where} is {name!r:.40}{suggestion(str(name), _NAMES)}')
    own = convert(entry, _Neuron, where)
    return Neuron(Activation(name), weights.add(own.bias, own.bias_spec, where), own.initial)


def _connection(
    entry: _Connection, weights: _Weights, where: str, neurons: tuple[Neuron, ...]
) -> Connection:
    target, sources = entry.to, tuple([Source(one.neuron, one.delay) for one in entry.sources])
    if target >= len(neurons):
        raise NgageError(f'"to" of {where} is neuron {target}, which does not exist')
    if not neurons[target].activation:
        raise NgageError(f"{where} leads into neuron {target}, which is an input")
    for neuron, delay in sources:
        if neuron >= len(neurons):
            raise NgageError(f'"from" of {where} has neuron {neuron}, which does not exist')
        if delay == 0 and neuron >= target and neurons[neuron].activation:
            raise NgageError(
                f"{where} feeds neuron {target} from neuron {neuron} with no delay; "
                "neurons must be listed in an order in which they can be computed"
            )
    return Connection(target, sources, weights.add(entry.weight, entry.weight_spec, where))


def _spec(details: _Spec, value: float, where: str) -> WeightSpec:
    if details.kind is WeightKind.FIXED:
        return WeightSpec.fixed(value)
    if details.kind is WeightKind.FORMULA:
        if details.formula < 0:
            raise NgageError(f'{where} lacks "formula", the index of the one that gives its weight')
        return WeightSpec.computed(details.formula)
    ends = convert(details.range, _Range, f'"range" in {where}')
    spec = WeightSpec(details.kind, ends.low, ends.high)
    if problem := spec.problem():
        raise NgageError(f"{where}: {problem}")
    if not spec.admits(value):
        raise NgageError(f"{where}: {value:g} is not in {spec}")
    return spec
