"""All that can be said of how a network works: what `ngage analyze` prints and draws."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from os import PathLike
from typing import Any

from numpy.typing import ArrayLike

from cfl.explanation import Memory, draw_string, explain_memory
from cfl.mechanisms import Explanation, draw_predictor, explain, is_predictor
from cfl.next_symbol import alphabet_of
from ngage.analysis.dynamics import FixedPoint, System, analyze
from ngage.analysis.dynamics.wording import listed
from ngage.errors import counted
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

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        systems = [system.to_dict() for system in self.systems]
        for system, symbol in zip(systems, self.symbols, strict=False):
            system["symbol"] = symbol
        found = {"systems": systems, "counting": self.counting and self.counting.to_dict()}
        return found | (self.memory.to_dict() if self.memory else {"counters": None})

    def draw(self, path: str | PathLike[str], string: str | None = None) -> None:
        """The values along a string, if it has symbols or is given one; else the state space."""
        from ngage.report import draw_dynamics

        if self.symbols or string is not None:
            draw_string(self.network, path, string)
        elif self.counting:
            draw_predictor(self.network, path, explanation=self.counting)
        else:
            draw_dynamics(self.network, self.systems, path)

    def __str__(self) -> str:
        return "\n\n".join(self._paragraphs())

    def _paragraphs(self) -> Iterator[str]:
        if self.memory:
            yield str(self.memory)
        if self.systems:
            yield f"State neurons: {listed(self.systems[0].neurons)}"
        for index in range(len(self.systems)):
            yield "\n".join(self._describe_system(index))
        if self.counting:
            yield "\n".join(_describe_counting(self.counting))

    def _describe_system(self, index: int) -> Iterator[str]:
        system = self.systems[index]
        name = f"Symbol {self.symbols[index]}" if self.symbols else f"Input {listed(system.input)}"
        main = (self.counting.g0.main, self.counting.g1.main) if self.counting else ()
        shown = _SHOWN_POINTS_A_SYMBOL if self.symbols else _SHOWN_POINTS
        yield f"{name}: {_summary(system)}"
        for point in system.fixed_points[:shown]:
            yield from _describe_point(point, point in main)
        if (more := len(system.fixed_points) - shown) > 0:
            yield f"  and {more:,} more, which --json lists"
        if not system.settled:
            yield "  The search saw signs of further fixed points; try more --starts."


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
    if memory:
        systems = analyze(network, starts=starts) if network.topology.state_slots else []
        return Analysis(network, systems, memory.alphabet, memory=memory)
    if is_predictor(network):
        counting = explain(network, starts=starts)
        return Analysis(network, [counting.g0.system, counting.g1.system], counting=counting)
    return Analysis(network, analyze(network, starts=starts))


def _summary(system: System) -> str:
    if system.drift is not None:
        return f"no fixed point; the state drifts by ({listed(system.drift)}) a step"
    sets = sum(len(point.directions) > 0 for point in system.fixed_points)
    lone = len(system.fixed_points) - sets
    parts = [counted(lone, "fixed point")] if lone else []
    if sets:
        parts.append(f"{counted(sets, 'continuous set')} of fixed points")
    return " and ".join(parts) or "no fixed point found"


def _describe_point(point: FixedPoint, is_main: bool) -> Iterator[str]:
    role = ", the main one" if is_main else ""
    yield f"  {point.short_code:<5} at ({listed(point.state)}){role}"
    yield f"        eigenvalues {listed(point.eigenvalues)}"
    if len(point.directions) == 1:
        yield f"        on a line of fixed points, here along ({listed(point.directions[0])})"
    elif len(point.directions):
        yield f"        on a surface of fixed points, of {len(point.directions)} dimensions"


def _describe_counting(counting: Explanation) -> Iterator[str]:
    yield f"Mechanism on 0^n1^n: {counting.mechanism}"
    if counting.rate_product is not None:
        yield f"  Product of the two rates  {counting.rate_product:.3f} (ideally 1)"
    if counting.misalignment is not None:
        yield f"  G0's point off G1's axis  {counting.misalignment:.1f} degrees (ideally 0)"
