"""The commands that explain a network: `analyze`, `draw` and `prove`."""

from typing import Annotated

from typer import Option

import ngage
from ngage.cli import parameters as p
from ngage.errors import NgageError
from ngage.storage import to_json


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
    task: Annotated[
        str, Option("--task", metavar="TASK", help="A language, such as anbn or regex:(ab)*.")
    ],
    seconds: Annotated[
        float | None, Option("--time", metavar="SECONDS", help="For the proof. Default: 20.")
    ] = None,
    as_json: p.Json = False,
) -> None:
    """Prove that a network is right on every string of a language, or find one that it fails."""
    from cfl.proof import prover

    proof = prover.prove(network, task, seconds=prover.SECONDS if seconds is None else seconds)
    print(to_json(proof.to_dict()) if as_json else proof)


def _numbers(text: str) -> list[float]:
    try:
        return [float(value) for value in text.split(",")]
    except ValueError:
        raise NgageError(f"--input takes numbers and commas, such as 0,1, not '{text}'") from None
