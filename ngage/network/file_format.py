"""The network file: JSON, described in docs/network-file.md."""

import json
import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ngage.errors import NgageError
from ngage.network import fields
from ngage.network.activations import Activation
from ngage.network.fields import field, listed, number, one_of, version, whole
from ngage.network.limits import MAX_CONNECTIONS, MAX_DELAY, MAX_FACTORS, MAX_NEURONS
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


def encode(topology: Topology, weights: Floats, extras: Mapping[str, Any]) -> dict[str, Any]:
    values = weights.tolist()
    uses = Counter(neuron.bias for neuron in topology.neurons)
    uses.update(connection.weight for connection in topology.connections)
    groups: dict[int, int] = {}

    def weight_keys(key: str, index: int) -> dict[str, Any]:
        spec = topology.specs[index]
        details: dict[str, Any] = {}
        if spec != _DEFAULT_SPEC:
            details["kind"] = spec.kind.value
            if spec.kind is not WeightKind.FIXED:
                details["range"] = [spec.low, spec.high]
        if uses[index] > 1:
            details["shared"] = groups.setdefault(index, len(groups))
        return {key: values[index], f"{key}_spec": details} if details else {key: values[index]}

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
        **extras,
    }


def layout(content: Mapping[str, Any]) -> str:
    """JSON with one neuron or connection a line, which reads and diffs well."""

    def text(key: str, value: Any) -> str:
        if key in ("neurons", "connections") and value:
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
    return _Decoder().decode(content)


class _Decoder:
    def __init__(self) -> None:
        self.values: list[float] = []
        self.specs: list[WeightSpec] = []
        self.groups: dict[int, int] = {}

    def decode(self, content: Any) -> tuple[Topology, list[float], dict[str, Any]]:
        version(content, FORMAT, VERSION, _WHAT)
        neuron_entries = listed(content, "neurons", "the file", 1, MAX_NEURONS)
        connection_entries = listed(content, "connections", "the file", 0, MAX_CONNECTIONS)
        neurons = tuple(
            self.neuron(entry, f"neuron {index}") for index, entry in enumerate(neuron_entries)
        )
        connections = tuple(
            self.connection(entry, f"connection {index}", neurons)
            for index, entry in enumerate(connection_entries)
        )
        inputs, outputs = (
            tuple(
                whole(port, f'each of "{key}"', 0, len(neurons) - 1)
                for port in listed(content, key, "the file", fewest, MAX_NEURONS)
            )
            for key, fewest in (("inputs", 0), ("outputs", 1))
        )
        if sorted(inputs) != [i for i, neuron in enumerate(neurons) if not neuron.activation]:
            raise NgageError('"inputs" must list each neuron whose activation is "input", once')
        topology = Topology(inputs, outputs, neurons, connections, tuple(self.specs))
        extras = {key: value for key, value in content.items() if key not in _CORE_KEYS}
        for key, value in extras.items():
            fields.check_nesting(value, f'"{key}"')
            _dump(value, f'"{key}"')
        Scaling.of(extras, topology)
        TableEncoding.of(extras, topology)
        return topology, self.values, extras

    def neuron(self, entry: Any, where: str) -> Neuron:
        name = one_of(field(entry, "activation", where), ["input", *Activation], where)
        if name == "input":
            return Neuron()
        bias = self.weight(entry, "bias", where)
        initial = number(field(entry, "initial", where), f'"initial" of {where}')
        return Neuron(Activation(name), bias, initial)

    def connection(self, entry: Any, where: str, neurons: tuple[Neuron, ...]) -> Connection:
        last = len(neurons) - 1
        target = whole(field(entry, "to", where), f'"to" of {where}', 0, last)
        if not neurons[target].activation:
            raise NgageError(f"{where} leads into neuron {target}, which is an input")
        sources = tuple(
            Source(
                whole(field(source, "neuron", where), f'"neuron" of {where}', 0, last),
                whole(field(source, "delay", where), f'"delay" of {where}', 0, MAX_DELAY),
            )
            for source in listed(entry, "from", where, 1, MAX_FACTORS)
        )
        for neuron, delay in sources:
            if delay == 0 and neuron >= target and neurons[neuron].activation:
                raise NgageError(
                    f"{where} feeds neuron {target} from neuron {neuron} with no delay; "
                    "neurons must be listed in an order in which they can be computed"
                )
        return Connection(target, sources, self.weight(entry, "weight", where))

    def weight(self, entry: Any, key: str, where: str) -> int:
        """Record the entry's weight, and give its index."""
        value = number(field(entry, key, where), f'"{key}" of {where}')
        spec, index = _DEFAULT_SPEC, len(self.values)
        if (details := entry.get(f"{key}_spec")) is not None:
            where = f'"{key}_spec" of {where}'
            spec = _spec(details, value, where)
            if "shared" in details:
                group = whole(details["shared"], f'"shared" in {where}', 0, sys.maxsize)
                index = self.groups.setdefault(group, index)
        if index == len(self.values):
            self.values.append(value)
            self.specs.append(spec)
        elif (value, spec) != (self.values[index], self.specs[index]):
            raise NgageError(f"{where} shares a weight that has another value or kind elsewhere")
        return index


def _spec(details: Any, value: float, where: str) -> WeightSpec:
    if not isinstance(details, dict):
        raise NgageError(f"{where} must be an object")
    kind = WeightKind(one_of(details.get("kind", "real"), list(WeightKind), where))
    if kind is WeightKind.FIXED:
        return WeightSpec.fixed(value)
    ends = listed(details, "range", where, 2, 2) if "range" in details else [-1, 1]
    spec = WeightSpec(kind, *(number(end, f'"range" in {where}') for end in ends))
    if problem := spec.problem():
        raise NgageError(f"{where}: {problem}")
    if not spec.admits(value):
        raise NgageError(f"{where}: {value:g} is not in {spec}")
    return spec
