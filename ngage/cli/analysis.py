"""The commands that explain a network: `analyze` and `draw`."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Option

import ngage
from ngage.cli import parameters as p
from ngage.errors import NgageError, counted

if TYPE_CHECKING:
    from cfl.mechanisms import Explanation
    from ngage.dynamics import FixedPoint, System

_SHOWN = 8  # values of a state, or eigenvalues; --json has them all
_SHOWN_POINTS = 30
_SHOWN_POINTS_A_SYMBOL = 2  # there the counters say more, and a stack has a staircase of them


def analyze(
    network: p.NetworkArgument,
    inputs: Annotated[
        list[str] | None,
        Option(
            "--input",
            metavar="V,V",
            help="A constant input; may be repeated. Default: 0 and 1, or each one-hot row.",
        ),
    ] = None,
    plot: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="Draw the state space, or the values along a string: .png, .svg or .pdf.",
        ),
    ] = None,
    string: Annotated[
        str | None,
        Option(metavar="TEXT", help="The string to plot. Default: one that the network generates."),
    ] = None,
    starts: Annotated[
        int | None, Option(metavar="N", help="Starts in each round of the search.")
    ] = None,
    as_json: p.Json = False,
) -> None:
    """Find a recurrent network's fixed points, and say how it counts."""
    loaded = ngage.Network.load(network)
    rows = [_numbers(text) for text in inputs] if inputs else None

    if string is not None and plot is None:
        raise NgageError("--string is the string that --plot draws, so give --plot FILE too")

    from cfl.explanation import draw_string, explain_memory
    from cfl.mechanisms import draw_predictor, explain, is_predictor
    from cfl.next_symbol import alphabet_of

    memory = explain_memory(loaded) if alphabet_of(loaded) else None
    explanation = None
    if memory and rows is None and not loaded.topology.state_slots:
        systems = []
    elif not memory and rows is None and is_predictor(loaded):
        explanation = explain(loaded, starts=starts)
        systems = [explanation.g0.system, explanation.g1.system]
    else:
        systems = ngage.analyze(loaded, rows, starts=starts)
    symbols = memory.alphabet if memory and rows is None else ()
    if plot is not None and (symbols or string is not None):
        draw_string(loaded, plot, string)
    elif plot is not None and explanation:
        draw_predictor(loaded, plot, explanation=explanation)
    elif plot is not None:
        ngage.draw_dynamics(loaded, systems, plot)
    if as_json:
        found = {
            "systems": [
                system.to_dict() | ({"symbol": symbols[index]} if symbols else {})
                for index, system in enumerate(systems)
            ],
            "counting": explanation and explanation.to_dict(),
        }
        print(json.dumps(found | (memory.to_dict() if memory else {"counters": None})))
    else:
        parts = [str(memory or ""), "\n".join(_describe(systems, symbols, explanation))]
        print("\n\n".join(filter(None, parts)))


def draw(
    network: p.NetworkArgument,
    out: Annotated[str, Option(metavar="FILE", help="The picture: .png, .svg or .pdf.")],
) -> None:
    """Draw a network beside its derivation tree."""
    ngage.draw_network(ngage.Network.load(network), out, title=network)


def _numbers(text: str) -> list[float]:
    try:
        return [float(value) for value in text.split(",")]
    except ValueError:
        raise NgageError(f"--input takes numbers and commas, such as 0,1, not '{text}'") from None


def _describe(
    systems: list["System"], symbols: Sequence[str], explanation: "Explanation | None"
) -> Iterator[str]:
    if not systems:
        return
    main = (explanation.g0.main, explanation.g1.main) if explanation else ()
    shown = _SHOWN_POINTS_A_SYMBOL if symbols else _SHOWN_POINTS
    yield f"State neurons: {_listed(systems[0].neurons)}"
    for index, system in enumerate(systems):
        name = f"Symbol {symbols[index]}" if symbols else f"Input {_listed(system.input)}"
        yield f"\n{name}: {_summary(system)}"
        for point in system.fixed_points[:shown]:
            yield from _describe_point(point, point in main)
        if (more := len(system.fixed_points) - shown) > 0:
            yield f"  and {more:,} more, which --json lists"
        if not system.settled:
            yield "  The search saw signs of further fixed points; try more --starts."
    if explanation:
        yield f"\nMechanism on 0^n1^n: {explanation.mechanism}"
        if explanation.rate_product is not None:
            yield f"  Product of the two rates  {explanation.rate_product:.3f} (ideally 1)"
        if explanation.misalignment is not None:
            yield f"  G0's point off G1's axis  {explanation.misalignment:.1f} degrees (ideally 0)"


def _summary(system: "System") -> str:
    if system.drift is not None:
        return f"no fixed point; the state drifts by ({_listed(system.drift)}) a step"
    sets = sum(len(point.directions) > 0 for point in system.fixed_points)
    lone = len(system.fixed_points) - sets
    parts = [counted(lone, "fixed point")] if lone else []
    if sets:
        parts.append(f"{counted(sets, 'continuous set')} of fixed points")
    return " and ".join(parts) or "no fixed point found"


def _describe_point(point: "FixedPoint", is_main: bool) -> Iterator[str]:
    role = ", the main one" if is_main else ""
    yield f"  {point.short_code:<5} at ({_listed(point.state)}){role}"
    yield f"        eigenvalues {_listed(point.eigenvalues)}"
    if len(point.directions) == 1:
        yield f"        on a line of fixed points, here along ({_listed(point.directions[0])})"
    elif len(point.directions):
        yield f"        on a surface of fixed points, of {len(point.directions)} dimensions"


def _listed(values: Iterable[complex]) -> str:
    texts = [f"{v.real + 0:.6g}" + (f"{v.imag:+.6g}i" if v.imag else "") for v in values]
    if len(texts) > _SHOWN:
        texts[_SHOWN // 2 : -_SHOWN // 2] = ["..."]
    return ", ".join(texts)
