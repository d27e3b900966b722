"""The command `prove`."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ngage.cli import parameters as p

if TYPE_CHECKING:
    from cfl.proof import Proof

_SHOWN_CASES = 40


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
    print(json.dumps(proof.to_dict()) if as_json else "\n".join(_describe(proof)))


def _describe(proof: "Proof") -> Iterator[str]:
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
