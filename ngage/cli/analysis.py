"""The commands that explain a network: `analyze`, `draw` and `prove`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Option

import ngage
from ngage.cli import parameters as p
from ngage.errors import NgageError
from ngage.storage import to_json

if TYPE_CHECKING:
    from cfl.proof import Proof

_SHOWN_CASES = 40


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

    from cfl.analysis import explain_network

    analysis = explain_network(loaded, rows, starts=starts)
    if plot is not None:
        analysis.draw(plot, string)
    print(to_json(analysis.to_dict()) if as_json else analysis)


def draw(
    network: p.NetworkArgument,
    out: Annotated[str, Option(metavar="FILE", help="The picture: .png, .svg or .pdf.")],
) -> None:
    """Draw a network beside its derivation tree."""
    ngage.draw_network(network, out, title=network)


def prove(
    network: p.NetworkArgument,
    task: Annotated[str, Option("--task", metavar="TASK", help="A language, such as anbn.")],
    seconds: Annotated[
        float | None, Option("--time", metavar="SECONDS", help="For the proof. Default: 20.")
    ] = None,
    as_json: p.Json = False,
) -> None:
    """Prove that a network is right on every string of a language, or find one that it fails."""
    from cfl.proof import prover

    proof = prover.prove(network, task, seconds=prover.SECONDS if seconds is None else seconds)
    print(to_json(proof.to_dict()) if as_json else "\n".join(_describe_proof(proof)))


def _numbers(text: str) -> list[float]:
    try:
        return [float(value) for value in text.split(",")]
    except ValueError:
        raise NgageError(f"--input takes numbers and commas, such as 0,1, not '{text}'") from None


def _describe_proof(proof: "Proof") -> Iterator[str]:
    from cfl.spelling import abbreviated

    yield f"{proof.verdict}: {proof.reason}"
    if proof.counterexample is not None:
        yield f"Counterexample, replayed in float64: {abbreviated(proof.counterexample)}"
    if proof.float64_up_to is not None:
        yield (
            "The proof is in exact arithmetic. Float64 allows the same symbols on every string "
            f"of up to {proof.float64_up_to:,} symbols."
        )
        yield "\nAfter every symbol, one of these holds:"
        yield from (f"  {case}" for case in proof.invariant[:_SHOWN_CASES])
        if (more := len(proof.invariant) - _SHOWN_CASES) > 0:
            yield f"  and {more:,} more, which --json lists"
        yield "#x counts the symbol x so far, k1 is the language's first counter, n4 is the value"
        yield "of neuron 4, and n4' is its value one step earlier."
