"""The commands that take a design in hand: `tree`, `rebuild` and `prune`."""

import warnings
from typing import Annotated, Any

from typer import Argument, Option

import ngage
from ngage.cli import parameters as p
from ngage.options import SampleOptions
from ngage.storage import to_json

Out = Annotated[str, Option(metavar="FILE", help="The network file to write.")]


def tree(network: p.NetworkArgument, as_json: p.Json = False) -> None:
    """Print a network's derivation tree and weights, to edit and to evolve --from."""
    text = ngage.tree(network)
    print(to_json({"tree": text}) if as_json else text.removesuffix("\n"))


@p.taking(SampleOptions, only=["set", "target"])
def rebuild(
    run: Annotated[str, Argument(metavar="RUN", help="A run's folder, or a network in one.")],
    out: Out,
    task: p.OwnTask = None,
    as_json: p.Json = False,
    **options: Any,
) -> None:
    """Build a run's design, with its weights, for another task or other params."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        network = ngage.rebuild(run, task, out=out, **options)
    notes = [str(one.message) for one in caught if one.category is UserWarning]
    lines = [f"Rebuilt  {network.topology}", *(f"  Note   {note}" for note in notes)]
    _show(network, out, lines, {"notes": notes}, as_json)


def prune(
    network: p.NetworkArgument,
    out: Out,
    task: p.OwnTask = None,
    time: Annotated[float, Option(metavar="SECONDS", help="The longest that it may take.")] = 60,
    seed: Annotated[int, Option(metavar="N", help="For the training after each cut.")] = 0,
    as_json: p.Json = False,
) -> None:
    """Remove the neurons and connections that a network can do without."""
    before = ngage.Network.load(network)
    after = ngage.prune(network, task, time=time, seed=seed, out=out)
    was, now = (ngage.assess(each, task) for each in (network, after))
    lines = [
        f"{title:<8} " + f"{each.topology}\n{tested.summary}".replace("\n", "\n" + " " * 9)
        for title, each, tested in (("Before", before, was), ("After", after, now))
    ]
    _show(after, out, lines, {**now.to_dict(), "before": _sizes(before) | was.to_dict()}, as_json)


def _sizes(network: ngage.Network) -> dict[str, Any]:
    topology = network.topology
    parts = topology.neurons, topology.connections, topology.trainable
    return dict(zip(("neurons", "connections", "weights"), map(len, parts), strict=True))


def _show(
    network: ngage.Network, out: str, lines: list[str], more: dict[str, Any], as_json: bool
) -> None:
    content = {"network": out, **_sizes(network), **more}
    print(to_json(content) if as_json else "\n".join([*lines, f"Saved    {out}"]))
