"""The derivation tree that a network's file records, and its picture."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_hex

from ngage.network import Floats, Network
from ngage.report.canvas import mark, printable

_PALETTE = [to_hex(colormaps["Set3"](index)) for index in (4, 5, 6, 2, 3, 0, 11, 9, 7, 10, 1)]
_MOST_LABELLED = (14, 16)  # leaves, levels


@dataclass(frozen=True)
class Derivation:
    labels: list[str]  # of the nodes, in prefix order
    parents: list[int]  # -1 for the root
    modules: list[int]  # the node that made each neuron

    @classmethod
    def of(cls, network: Network) -> Derivation | None:
        """None if the file has no derivation, or one that is not a tree of this network."""
        record: Any = network.extras.get("derivation")
        try:
            nodes, modules = record["nodes"], list(record["modules"])
            labels = [_label(node) for node in nodes]
            parents, vacancies = [], [-1]
            for index, node in enumerate(nodes):
                parents.append(vacancies.pop())
                if not 0 <= node["children"] <= len(nodes) - len(vacancies):
                    return None
                vacancies += [index] * node["children"]
        except AttributeError, LookupError, TypeError:
            return None
        known = all(type(module) is int and 0 <= module < len(nodes) for module in modules)
        if vacancies or not known or len(modules) != len(network.topology.neurons):
            return None
        return cls(labels, parents, modules)

    def colours(self) -> dict[int, str]:
        """A colour for each node that made neurons."""
        makers = sorted(set(self.modules))
        return {node: _PALETTE[index % len(_PALETTE)] for index, node in enumerate(makers)}

    def ends(self) -> list[int]:
        """For each node, the position just after its subtree."""
        ends = list(range(1, len(self.parents) + 1))
        for node in reversed(range(1, len(ends))):
            ends[self.parents[node]] = max(ends[self.parents[node]], ends[node])
        return ends

    def places(self) -> Floats:
        """(nodes, 2): leaves side by side, and each other node above the middle of its leaves."""
        count = len(self.parents)
        is_leaf = ~np.isin(np.arange(count), self.parents)
        before = np.append(0, np.cumsum(is_leaf))  # the leaves before each position
        depths = np.zeros(count)
        for node in range(1, count):
            depths[node] = depths[self.parents[node]] + 1
        return np.column_stack([(before[:-1] + before[self.ends()] - 1) / 2, -depths])

    def draw(self, axes: Axes) -> None:
        places, made = self.places(), self.colours()
        colours = [made.get(node, "white") for node in range(len(places))]
        edges = [places[[node, parent]] for node, parent in enumerate(self.parents) if node]
        branches = LineCollection(edges, colors="0.6", linewidths=0.7, zorder=1)
        mark(branches, (f"part {parent}" for parent in self.parents[1:]))
        axes.add_collection(branches)
        leaves, levels = np.ptp(places, axis=0) + 1
        axes.set_axis_off()
        axes.set(xlim=(-0.6, leaves - 0.4), ylim=(0.4 - levels, 0.6))
        if leaves > _MOST_LABELLED[0] or levels > _MOST_LABELLED[1]:
            across, up = places.T
            # A node has the room of its leaves, which reach as far as its subtree's last node.
            room = 2 * (across[np.subtract(self.ends(), 1)] - across) + 1
            size = np.clip(280 * np.minimum(room / leaves, 1 / levels), 2, 10) ** 2
            dots = axes.scatter(across, up, s=size, c=colours, ec="0.4", lw=0.3, clip_on=False)
            mark(dots, (f"node {node}" for node in range(len(places))))
            return
        size = min(9, 62 / leaves, 90 / levels)
        for node, (x, y) in enumerate(places):
            box = {"boxstyle": "round", "fc": colours[node], "ec": "0.4", "lw": 0.6}
            box["url"] = f"node {node}"
            label = axes.text(x, y, self.labels[node], ha="center", va="center", size=size)
            label.set(bbox=box, in_layout=False, url=f"part {node}")


def _label(node: Any) -> str:
    genes = [
        f"{name} = {value:.3g}" if isinstance(value, float) else f"{name} = {value}"
        for name, value in node.get("genes", {}).items()
    ]
    rule = [f"({node['rule']})"] if node.get("rule") else []
    return "\n".join(printable(line, 20) for line in [str(node["symbol"]), *rule, *genes[:3]])
