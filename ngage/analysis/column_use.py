"""Which of a table's columns a network uses."""

from dataclasses import replace

from ngage.errors import NgageError, counted, listing
from ngage.network import Network, NetworkLike
from ngage.network.export.folding import without_delays
from ngage.network.simplification import live_neurons
from ngage.network.table_encoding import TableEncoding, spans

_MOST_LISTED = 20


def used_columns(network: NetworkLike) -> list[str]:
    """The columns from which a path of non-zero weights reaches an output, in the table's order.

    Raises `NgageError` unless the network has learned from a table.
    """
    network = Network.of(network)
    columns, topology = encoding_of(network).columns, effective(network).topology
    read = {neuron for each in topology.connections for neuron, _ in each.sources}
    read.update(topology.outputs)
    return [
        column.name
        for column, span in zip(columns, spans(columns), strict=True)
        if read.intersection(topology.inputs[span])
    ]


def describe_use(network: Network) -> str:
    """`2 of 5 columns: a, b`."""
    used, count = used_columns(network), len(encoding_of(network).columns)
    if len(used) == count:
        return f"all {count:,} columns" if count > 1 else "the one column"
    if not used:
        return "no column: its answer does not depend on the row"
    return f"{len(used):,} of {counted(count, 'column')}: {listing(used, _MOST_LISTED)}"


def encoding_of(network: Network) -> TableEncoding:
    if encoding := TableEncoding.of(network.extras, network.topology):
        return encoding
    raise NgageError("the network has not learned from a table; train it on one first")


def effective(network: Network) -> Network:
    """With only the connections that can change an output. Every neuron keeps its place."""
    network = without_delays(network) if network.stateless else network
    weighted = tuple(each for each in network.topology.connections if network.weights[each.weight])
    topology = replace(network.topology, connections=weighted)
    live = set(live_neurons(topology))
    kept = tuple(each for each in weighted if each.target in live)
    return Network(replace(topology, connections=kept), network.weights)
