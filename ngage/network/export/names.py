"""What the user calls a network's inputs and outputs."""

from collections.abc import Iterable
from typing import NamedTuple

from ngage.network.network import Network
from ngage.network.table_encoding import Column, TableEncoding


class Names(NamedTuple):
    inputs: list[str]
    outputs: list[str]

    @classmethod
    def of(cls, network: Network) -> Names:
        """From its table, its alphabet or its tokens, or else by number."""
        inputs, outputs = len(network.topology.inputs), len(network.topology.outputs)
        if table := TableEncoding.of(network.extras, network.topology):
            names = _spread(
                one._replace(name="previous " * (one in table.earlier) + one.name)
                for one in table.columns
            )
            if len(table.targets) == 1 and table.targets[0].categories:
                return cls(names, list(table.targets[0].categories))
            return cls(
                names, _spread(table.targets) or [f"unit {index}" for index in range(outputs)]
            )
        symbols = network.extras.get("alphabet")
        if isinstance(tokens := network.extras.get("tokens"), list):
            if len(tokens) + 1 == inputs == outputs:
                return cls(["the start", *map(str, tokens)], ["the end", *map(str, tokens)])
        elif isinstance(symbols, list) and len(symbols) == inputs == outputs:
            return cls(list(map(str, symbols)), list(map(str, symbols)))
        return cls(
            [f"input {index + 1}" for index in range(inputs)],
            [f"output {index + 1}" for index in range(outputs)],
        )


def _spread(columns: Iterable[Column]) -> list[str]:
    return [
        name if category is None else f"{name}={category}"
        for name, categories, *_ in columns
        for category in categories or [None]
    ]
