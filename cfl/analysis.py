"""All that can be said of how a network works: what `ngage analyze` prints and draws."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from os import PathLike
from typing import Any

from numpy.typing import ArrayLike

from cfl.counting import Explanation
from cfl.explanation import Memory, draw_string, explain_memory
from cfl.machines import explanation as machines
from cfl.mechanisms import explain, is_predictor
from cfl.next_symbol import alphabet_of
from ngage.analysis.dynamics import System, analyze
from ngage.analysis.text import listed
from ngage.network import Network, NetworkLike

_SHOWN_POINTS = 30
_SHOWN_POINTS_A_SYMBOL = 2  # there the counters say more, and a stack has a staircase of them


@dataclass(frozen=True, eq=False)
class Analysis:
    network: Network
    systems: list[System]
    symbols: tuple[str, ...] = ()  # one for each system, if the inputs are the alphabet's
    counting: Explanation | None = None  # for a predictor of 0^n1^n
    memory: Memory | None = None  # for a network with an alphabet
    machine: machines.Explanation | None = None  # for a network of machines.ag

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        systems = [system.to_dict() for system in self.systems]
        for system, symbol in zip(systems, self.symbols, strict=False):
            system["symbol"] = symbol
        found = {"systems": systems, "counting": self.counting and self.counting.to_dict()}
        machine = {"machine": self.machine and self.machine.to_dict()}
        return found | machine | (self.memory.to_dict() if self.memory else {"counters": None})

    def draw(self, path: str | PathLike[str], string: str | None = None) -> None:
        """A machine's diagram; the values along a string, if it has symbols; or the state space."""
        from ngage.report import draw_dynamics

        if self.machine and string is None:
            self.machine.draw(path)
        elif self.symbols or string is not None:
            draw_string(self.network, path, string)
        elif self.counting:
            self.counting.draw(path)
        else:
            draw_dynamics(self.network, self.systems, path)

    def __str__(self) -> str:
        return "\n\n".join(self._paragraphs())

    def _paragraphs(self) -> Iterator[str]:
        if self.machine or self.memory:
            yield str(self.machine or self.memory)
        if self.systems:
            yield f"State neurons: {listed(self.systems[0].neurons)}"
        main = (self.counting.g0.main, self.counting.g1.main) if self.counting else ()
        shown = _SHOWN_POINTS_A_SYMBOL if self.symbols else _SHOWN_POINTS
        for i, system in enumerate(self.systems):
            name = f"Symbol {self.symbols[i]}" if self.symbols else f"Input {listed(system.input)}"
            yield f"{name}: {system.describe(shown, main)}"
        if self.counting:
            yield str(self.counting)


def explain_network(
    network: NetworkLike, inputs: Iterable[ArrayLike] | None = None, *, starts: int | None = None
) -> Analysis:
    """Fixed points as from `ngage.analyze`, with the explanation that suits the network.

    Raises `NgageError` for bad input, or if the network has neither a state nor an alphabet.
    """
    network = Network.of(network)
    memory = explain_memory(network) if alphabet_of(network) else None
    if inputs is not None:
        return Analysis(network, analyze(network, inputs, starts=starts), memory=memory)
    if machine := machines.explain_machine(network):
        return Analysis(network, [], memory=memory, machine=machine)
    if memory:
        systems = analyze(network, starts=starts) if network.topology.state_slots else []
        return Analysis(network, systems, memory.alphabet, memory=memory)
    if is_predictor(network):
        counting = explain(network, starts=starts)
        return Analysis(network, [counting.g0.system, counting.g1.system], counting=counting)
    return Analysis(network, analyze(network, starts=starts))
