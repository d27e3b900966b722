"""The types of the language, and what stands for each when a tree is evaluated."""

from enum import Enum

from ngage.grammar.weights import Computed, Weight
from ngage.network import Activation


class Type(Enum):
    NUMBER = "a number"
    TRUTH = "a truth value"
    ACTIVATION = "an activation"
    WEIGHT = "a weight"
    NONE = "the empty set"
    NEURONS = "a set of neurons"
    SOURCES = "a set of sources"  # which may be delayed, or products
    CONNECTIONS = "a set of connections"
    SET = "a set"  # no value's own type: a parameter that takes any set

    def fits(self, expected: Type) -> bool:
        return expected is self or expected in _WIDER.get(self, ())

    def join(self, other: Type) -> Type | None:
        """The type that holds both."""
        return other if self.fits(other) else self if other.fits(self) else None


_WIDER = {
    Type.NUMBER: (Type.WEIGHT,),
    Type.NONE: (Type.NEURONS, Type.SOURCES, Type.CONNECTIONS, Type.SET),
    Type.NEURONS: (Type.SOURCES, Type.SET),
    Type.SOURCES: (Type.SET,),
    Type.CONNECTIONS: (Type.SET,),
}
PLAIN_TYPES = (Type.NUMBER, Type.TRUTH, Type.ACTIVATION)

Plain = float | bool | Activation
"""What a param or a gene can hold."""

NeuronId = tuple[int, int, int]
"""The tree node that made the neuron, the call within its rule, and the place in that call."""

Product = tuple[tuple[NeuronId, int], ...]
"""A source: neurons, each with its delay, in order. A plain neuron is one of them, undelayed."""

Link = tuple[NeuronId, Product]
"""A connection's target and source."""


Set = dict[Product, None] | dict[Link, Weight | Computed]
"""Every set is a dict, for its order. Connections map to their weights."""


def type_of(value: Plain) -> Type:
    if isinstance(value, Activation):
        return Type.ACTIVATION
    return Type.TRUTH if isinstance(value, bool) else Type.NUMBER


def show(value: Plain) -> str:
    """A value as a grammar spells it."""
    return f"{value:.15g}" if isinstance(value, float) else str(value).lower()
