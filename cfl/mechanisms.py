"""Explaining a predictor of 0^n1^n: its scores on the stream, and from them how it counts."""

from os import PathLike

from cfl.counting import PREDICTOR_SCORE, Explanation, classify
from cfl.tasks.stream import LENGTHS, ZerosOnes, ZerosOnesOneHot, payoffs, write_strings
from ngage.errors import NgageError
from ngage.network import Network, NetworkLike

_TASKS = {(task.inputs, task.outputs): task for task in (ZerosOnes, ZerosOnesOneHot)}


def is_predictor(network: Network) -> bool:
    """Whether the network predicts 0^n1^n well enough for its mechanism to mean something."""
    task = _task(network)
    return task is not None and task().score(network) >= PREDICTOR_SCORE


def explain(network: NetworkLike, *, starts: int | None = None) -> Explanation:
    """Explain a network for `0n1n` or `0n1n-onehot`. Raises `NgageError` for any other shape."""
    network = Network.of(network)
    if not (task := _task(network)):
        raise NgageError("a 0^n1^n predictor has one input and one output, or two of each")
    strings = write_strings(task.inputs, *([n] for n in LENGTHS))
    return classify(network, payoffs(network, strings), starts)


def draw_predictor(
    network: NetworkLike, path: str | PathLike[str], *, title: str | None = None
) -> None:
    """Draw a string's trajectory among the fixed points of G0 and G1, as the paper's figures do."""
    explain(network).draw(path, title)


def _task(network: Network) -> type[ZerosOnes] | None:
    return _TASKS.get((len(network.topology.inputs), len(network.topology.outputs)))
