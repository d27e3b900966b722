"""Where a run stands between two rounds: all that a checkpoint holds."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ngage.network import fields
from ngage.optimizers import Effort
from ngage.optimizers.individual import sort_key
from ngage.runs.history import History
from ngage.runs.patience import Patience
from ngage.search.front import Point

if TYPE_CHECKING:
    from ngage.search import Search


class Standing(NamedTuple):
    snapshot: Any  # the search's
    spent: Effort = Effort()
    patience: Patience = Patience()
    front: tuple[Point, ...] = ()
    rounds: int = 0
    seconds: float = 0


def pack(standing: Standing, search: "Search", history: History, best: Point) -> dict[str, Any]:
    """`history` and `best` may have gone on past the standing, in a round that was cut short."""

    def point(one: Point) -> dict[str, Any]:
        return {"network": search.pack_network(one.network), "fitness": one.sort_key[0]}

    return {
        "search": search.pack(standing.snapshot),
        "spent": standing.spent._asdict(),
        "patience": standing.patience._asdict(),
        "front": list(map(point, standing.front)),
        "seconds": standing.seconds,
        "history": {"names": history.names, "table": history.table()[: standing.rounds]},
        "best": point(best),
    }


def unpack(packed: dict[str, Any], search: "Search") -> tuple[Standing, History, Point]:
    """The inverse of `pack`. It also puts the search back as it was."""

    def point(one: dict[str, Any]) -> Point:
        network = search.unpack_network(one["network"])
        return Point(network, sort_key(network, float(one["fitness"])))

    search.restore(packed["search"])
    history = History(list(map(str, packed["history"]["names"])), packed["history"]["table"])
    if packed["search"].get("generation", len(history)) != len(history):
        raise ValueError("its history is not of its generation")
    spent, seconds = costs(packed)
    standing = Standing(
        search.snapshot(),
        spent,
        Patience(float(packed["patience"]["mark"]), int(packed["patience"]["flat_rounds"])),
        tuple(map(point, packed["front"])),
        len(history),
        seconds,
    )
    best = point(packed["best"])
    learned = (Point(one.network, one.sort_key) for one in (search.champion, *search.learners))
    for network, (fitness, _) in (best, *standing.front, *learned):
        if not (np.isfinite(network.weights).all() and fitness < math.inf):
            raise ValueError("it has weights or a fitness that are not finite")
    return standing, history, best


def costs(packed: dict[str, Any]) -> tuple[Effort, float]:
    """The effort and the seconds up to a packed standing."""
    counts = (fields.convert(packed["spent"][name], fields.Count, name) for name in Effort._fields)
    return Effort(*counts), fields.convert(packed["seconds"], fields.Finite, "seconds")
