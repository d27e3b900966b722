"""A network and its tree for a page, where each shape says which module it lies in."""

from bisect import bisect_left
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement

from ngage.errors import counted
from ngage.network import Network
from ngage.report.canvas import canvas
from ngage.report.derivation import Derivation
from ngage.report.inline import LINK, Inline
from ngage.report.wiring import draw_wiring

_PANEL = (5.4, 5.0)  # inches


class NetworkView(NamedTuple):
    wiring: Inline
    tree: Inline | None
    notes: list[str]


def network_view(network: Network) -> NetworkView:
    derivation = Derivation.of(network)
    wiring = Inline(f"The network: {network.topology}")
    with canvas(wiring, _PANEL) as figure:
        notes = draw_wiring(figure.subplots(), network, derivation)
    tree = None
    if derivation:
        tree = Inline(f"Its derivation tree: {counted(len(derivation.parents), 'node')}")
        with canvas(tree, _PANEL) as figure:
            derivation.draw(figure.subplots())
    modules = _Modules(network, derivation or Derivation(["Network"], [-1], []))
    for picture in filter(None, (wiring, tree)):
        picture.root.set("role", "group")  # unlike an image, it has parts that can be chosen
        for marked in picture.root.findall(".//a"):
            modules.identify(marked)
    return NetworkView(wiring, tree, notes)


class _Modules:
    """A module is a subtree: the nodes from one in prefix order up to its end."""

    def __init__(self, network: Network, derivation: Derivation) -> None:
        self._neurons, self._derivation = network.topology.neurons, derivation
        self._makers = derivation.modules or [0] * len(self._neurons)
        self._in_order, self._ends = sorted(self._makers), derivation.ends()

    def identify(self, element: Element) -> None:
        """Turn a mark into `data-in`, the smallest module that holds the shape.

        One that can be chosen also gets that module's `data-end`, and a title.
        """
        kind, *rest = element.attrib[LINK].split()
        numbers = [int(number) for number in rest]
        node = self._around(numbers) if kind in ("neuron", "among") else numbers[0]
        element.tag, element.attrib = "g", {"data-in": str(node)}
        if kind in ("neuron", "node"):
            element.attrib |= {"class": kind, "data-end": str(self._ends[node])}
            title = self._describe(node)
            if kind == "node":
                element.set("tabindex", "0")
            else:
                activation = self._neurons[numbers[0]].activation or "input"
                title = f"Neuron {numbers[0]} ({activation}), made by {title}"
            SubElement(element, "title").text = title

    def _around(self, neurons: list[int]) -> int:
        makers = [self._makers[neuron] for neuron in neurons]
        node, last = min(makers), max(makers)
        while self._ends[node] <= last:
            node = self._derivation.parents[node]
        return node

    def _describe(self, node: int) -> str:
        first, last = (bisect_left(self._in_order, at) for at in (node, self._ends[node]))
        label = self._derivation.labels[node].replace("\n", " ")
        return f"{label}: a module of {counted(last - first, 'neuron')}"
