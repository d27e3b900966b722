"""A network's neurons and connections, beside the tree that made them."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch

from ngage.network import Floats, Network, NetworkLike, Topology
from ngage.report.canvas import COLOURS, Destination, canvas, mark
from ngage.report.derivation import Derivation

_POSITIVE, _NEGATIVE = COLOURS[:2]
_MOST_ARROWS = 150
_MOST_LINES = 3_000
_MOST_ROWS = 30
_LABELLED_SIZE = 20  # points across a neuron


class _Edge(NamedTuple):
    source: int
    target: int
    delayed: bool
    in_product: bool


def draw_network(network: NetworkLike, path: Destination, *, title: str | None = None) -> None:
    """Draw the network and, if its file records one, its derivation tree. Raises `NgageError`.

    A neuron has the colour of the tree's node that made it.
    """
    network = Network.of(network)
    derivation = Derivation.of(network)
    with canvas(path, (13 if derivation else 7.5, 6.5), title) as figure:
        panels = figure.subplots(1, 2 if derivation else 1, squeeze=False)[0]
        notes = draw_wiring(panels[0], network, derivation)
        panels[0].set_title("\n".join([str(network.topology), *notes]))
        if derivation:
            derivation.draw(panels[1])
            panels[1].set_title("Derivation tree")
        key = [
            Line2D([], [], color=_POSITIVE, label="positive weight"),
            Line2D([], [], color=_NEGATIVE, label="negative weight"),
            Line2D([], [], color="0.3", ls="--", label="delayed"),
            Line2D([], [], color="0.3", alpha=0.35, label="factor of a product"),
            Line2D([], [], color="0.3", ls="", marker="s", mfc="white", label="input"),
            Line2D([], [], color="0.3", ls="", marker="o", mfc="white", mew=2.2, label="output"),
        ]
        figure.legend(handles=key, loc="outside lower center", ncols=len(key), frameon=False)


def draw_wiring(axes: Axes, network: Network, derivation: Derivation | None) -> list[str]:
    """Returns notes on what is left out."""
    topology, edges, notes = network.topology, _edges(network), []
    colours = ["white"] * len(topology.neurons)
    if derivation:
        made = derivation.colours()
        colours = [made[module] for module in derivation.modules]
    elif "derivation" in network.extras:
        notes.append("The file's derivation is damaged, so no tree is shown.")
    if len(edges) > _MOST_LINES:
        notes.append(f"The {_MOST_LINES:,} strongest of {len(edges):,} links are shown.")
    places, side = _places(topology)
    size = float(np.clip(260 / side, 2, 36))
    axes.set(xlim=(0, 1), ylim=(0, 1))
    axes.set_axis_off()
    _draw_edges(axes, edges[-_MOST_LINES:], places, size)
    _draw_neurons(axes, topology, places, size, colours)
    return notes


def _edges(network: Network) -> list[tuple[_Edge, float]]:
    """The links, weakest first. Where several would be drawn alike, the strongest stands in."""
    strongest: dict[_Edge, float] = {}
    for target, sources, weight in network.topology.connections:
        for neuron, delay in sources:
            edge = _Edge(neuron, target, delay > 0, len(sources) > 1)
            strongest[edge] = max(strongest.get(edge, 0.0), network.weights[weight], key=abs)
    return sorted(strongest.items(), key=lambda item: abs(item[1]))


def _places(topology: Topology) -> tuple[Floats, int]:
    """Each neuron's place in the unit square, right of all it needs; and the longest side."""
    columns = np.array([int(neuron.activation is not None) for neuron in topology.neurons])
    for target, sources, _ in sorted(topology.connections):
        for neuron, delay in sources:
            if not delay:
                columns[target] = max(columns[target], columns[neuron] + 1)
    outputs = list(topology.outputs)
    last = np.delete(columns, outputs).max(initial=0) + 1
    columns[outputs] = np.maximum(columns[outputs], last)
    heights = np.bincount(columns)
    # A tall column is folded into a block, so that its neurons stay large enough to see.
    most_rows = max(_MOST_ROWS, int(np.sqrt(heights.max() * len(heights))))
    widths = np.maximum(1, -(-heights // most_rows))
    rows = -(-heights // widths)
    side = max(len(heights) * widths.max(), rows.max())
    places = np.empty((len(columns), 2))
    for column in np.unique(columns):
        members = columns == column
        row, across = np.divmod(np.arange(members.sum()), widths[column])
        offsets = 0.8 * (across - (widths[column] - 1) / 2) / side
        places[members, 0] = (column + 0.5) / len(heights) + offsets
        places[members, 1] = 1 - (row + 0.5) / rows[column]
    return places, int(side)


def _draw_neurons(
    axes: Axes, topology: Topology, places: Floats, size: float, colours: list[str]
) -> None:
    is_input = np.array([neuron.activation is None for neuron in topology.neurons])
    rims = np.where(np.isin(np.arange(len(places)), topology.outputs), 2.4, 0.7) * size / 36 + 0.25
    for marker, chosen in (("s", is_input), ("o", ~is_input)):
        faces = np.array(colours)[chosen].tolist()
        across, up = places[chosen].T
        dots = axes.scatter(
            across, up, size**2, marker=marker, fc=faces, ec="0.2", lw=rims[chosen], zorder=3
        )
        mark(dots, (f"neuron {neuron}" for neuron in np.flatnonzero(chosen)))
    if size >= _LABELLED_SIZE:
        for index, ((x, y), neuron) in enumerate(zip(places, topology.neurons, strict=True)):
            label = f"{index}\n{neuron.activation or 'input'}"
            text = axes.text(x, y, label, ha="center", va="center", size=size / 4.8, zorder=4)
            text.set_url(f"among {index}")


def _draw_edges(axes: Axes, edges: list[tuple[_Edge, float]], places: Floats, size: float) -> None:
    heaviest = max((abs(weight) for _, weight in edges), default=0) or 1
    few = len(edges) <= _MOST_ARROWS
    along = np.linspace(0, 1, 24 if few else 10)[:, np.newaxis]
    curves, colours, widths, styles = [], [], [], []
    marks = [f"among {edge.source} {edge.target}" for edge, _ in edges]
    for (edge, weight), name in zip(edges, marks, strict=True):
        start, end = places[edge.source], places[edge.target]
        radius = size / 750  # of a neuron, in the unit square
        if edge.source == edge.target:
            loop, turn = radius * (1.25 if edge.in_product else 0.9), 2 * np.pi * along
            outwards = 1 if start[1] >= 0.5 else -1
            curve = start + outwards * loop * np.hstack([-np.sin(turn), 1 - np.cos(turn)])
        else:
            # Bending keeps apart the links of one pair, and clears the neurons in between.
            bend = 0.08 + 0.22 * edge.delayed + 0.14 * edge.in_product
            if few and np.linalg.norm(places - (start + end) / 2, axis=1).min() < radius / 2:
                bend += 0.2
            normal = (end - start)[::-1] * [-1, 1]
            curve = start + along * (end - start) + 2 * bend * along * (1 - along) * normal
        opacity = (0.35 if edge.in_product else 0.9) * min(1, (_MOST_ARROWS / len(edges)) ** 0.7)
        curves.append(curve)
        colours.append((_NEGATIVE if weight < 0 else _POSITIVE, opacity))
        widths.append((0.5 + abs(weight) / heaviest * 2) * (1 if few else 0.5))
        styles.append("--" if edge.delayed else "-")
        clear = np.flatnonzero(np.linalg.norm(curve - end, axis=1) > 1.15 * radius)
        if few and clear.size:
            tail, tip = curve[clear[-1] - 1], curve[clear[-1]]
            head = FancyArrowPatch(tail, tip, arrowstyle="-|>", mutation_scale=12, lw=0)
            head.set(color=colours[-1], url=name)
            axes.add_artist(head)
    lines = LineCollection(curves, colors=colours, linewidths=widths, linestyles=styles or "-")
    mark(lines, marks)
    axes.add_collection(lines)
