"""The parts of a page that depend on the task: generalisation and dynamics."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ngage.analysis.dynamics import System, analyze
from ngage.errors import NgageError, counted
from ngage.network import Network
from ngage.report.inline import Inline
from ngage.report.state_space import draw_dynamics
from ngage.tasks import TaskOptions
from ngage.tasks.lookup import CORPUS, offered_class

# Past these, a search for fixed points can take more than a few seconds.
_MOST_STATE = 12
_MOST_SIZE = 1_000
_MOST_SYMBOLS = 2  # more inputs than this are rarely one-hot symbols


class Subject(NamedTuple):
    """What a page is about."""

    task: str  # its name
    options: TaskOptions
    network: Network
    correct_up_to: int | None  # as the run's own test found


class ByLength(NamedTuple):
    measure: str  # what a size is
    sizes: Sequence[int]
    strings: Sequence[float]  # at each size, the share with no mistake
    steps: Sequence[float]  # and the share of the steps that are right
    trained: int  # the largest size that the search saw
    method: str


class Dynamics(NamedTuple):
    text: str
    picture: Inline | None = None
    systems: Sequence[tuple[str, System]] = ()  # each with its name
    listing: str = ""


class Exhibits(NamedTuple):
    """What a task adds to a page. Without dynamics of its own, it gets the general ones."""

    by_length: ByLength | None = None
    dynamics: Dynamics | None = None


def exhibits_of(subject: Subject) -> Exhibits:
    """A task's class method `exhibits`, if it has one, is given the subject and must read no file.

    Only an installed task's class is asked, so no data is read and no user's file is run.
    """
    name = CORPUS if "tokens" in subject.network.extras else subject.task  # its file may be gone
    own = getattr(offered_class(name), "exhibits", None)
    try:
        found: Exhibits = (own and own(subject)) or Exhibits()
        return found._replace(dynamics=found.dynamics or _dynamics(subject.network))
    except NgageError as error:
        return Exhibits(dynamics=Dynamics(f"The network cannot be analysed: {error}."))


def obstacle(network: Network) -> str | None:
    """Why a page has no fixed points for this network, if it has none."""
    topology = network.topology
    if not topology.state_slots:
        return "The network has no recurrence, so it has no state and no fixed points."
    if len(topology.state_slots) > _MOST_STATE or topology.size > _MOST_SIZE:
        return (
            f"With a state of {counted(len(topology.state_slots), 'value')} and a size of "
            f"{topology.size:,}, the network is too large for a quick search for fixed points. "
            "To make the search, run ngage analyze on the folder."
        )
    return None


def _dynamics(network: Network) -> Dynamics:
    if reason := obstacle(network):
        return Dynamics(reason)
    width = len(network.topology.inputs)
    if network.scaling:
        named = {"mean input": analyze(network, [network.scaling.inputs.mean])[0]}
    elif width > _MOST_SYMBOLS:
        named = {"zero input": analyze(network, [np.zeros(width)])[0]}
    else:
        named = {system.name: system for system in analyze(network)}
    picture = Inline("The state's trajectory among the fixed points")
    draw_dynamics(network, list(named.values()), picture, names=list(named))
    text = "The state under constant input, among the fixed points."
    return Dynamics(text, picture, list(named.items()))
