"""The language's functions and operators: each one's types beside its meaning."""

import itertools
import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from ngage.grammar.builder import Builder, Refusal, unite
from ngage.grammar.values import Link, NeuronId, Product, Set, Type, Weight, show
from ngage.limits import MAX_CONNECTIONS, MAX_DELAY, MAX_FACTORS
from ngage.network import Activation, WeightKind, WeightSpec

Sources = dict[Product, None]
Site = tuple[int, int]  # a tree node, and a call within its rule
_DEFAULT_WEIGHT = Weight(WeightSpec())


class Function(NamedTuple):
    """`run` takes the builder, the site of the call, and then one value for each parameter."""

    name: str
    parameters: dict[str, Type]
    required: int
    result: Type | None  # None: the type of the first argument
    run: Callable[..., Any]


FUNCTIONS: dict[str, Function] = {}
VARIADIC = ("min", "max")
MAKE_NEURONS = ("neurons", "input_neurons")


def _function(
    name: str, result: Type | None, /, **parameters: Type
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(run: Callable[..., Any]) -> Callable[..., Any]:
        required = len(parameters) - len(run.__defaults__ or ())
        FUNCTIONS[name] = Function(name, parameters, required, result, run)
        return run

    return register


def whole(value: float, what: str, least: float = -math.inf) -> int:
    if not value.is_integer() or value < least:
        bound = "" if least == -math.inf else f" of at least {least}"
        raise Refusal(f"{what} must be a whole number{bound}, not {show(value)}")
    return int(value)


def _as_weight(value: float | Weight) -> Weight:
    return value if isinstance(value, Weight) else Weight(WeightSpec.fixed(value))


def _same_size(name: str, a: Sources, b: Sources) -> None:
    if len(a) != len(b):
        raise Refusal(f"the sizes given to {name} must agree, but are {len(a)} and {len(b)}")


@_function(
    "neurons",
    Type.NEURONS,
    n=Type.NUMBER,
    activation=Type.ACTIVATION,
    bias=Type.WEIGHT,
    initial=Type.NUMBER,
)
def _neurons(
    builder: Builder,
    site: Site,
    n: float,
    activation: Activation,
    bias: float | Weight = _DEFAULT_WEIGHT,
    initial: float | None = None,
) -> Sources:
    start = activation.facts.at_zero if initial is None else initial
    count = whole(n, "a number of neurons", 0)
    return builder.make_neurons(site, count, activation, _as_weight(bias), start)


@_function("input_neurons", Type.NEURONS, n=Type.NUMBER)
def _input_neurons(builder: Builder, site: Site, n: float) -> Sources:
    return builder.make_neurons(
        site, whole(n, "a number of neurons", 0), None, _DEFAULT_WEIGHT, 0.0
    )


@_function("previous", Type.SOURCES, sources=Type.SOURCES, k=Type.NUMBER)
def _previous(builder: Builder, _: Site, sources: Sources, k: float = 1.0) -> Sources:
    steps = whole(k, "a delay", 0)
    longest = steps + max((delay for source in sources for _, delay in source), default=0)
    if longest > MAX_DELAY:
        raise Refusal(
            f"this makes a delay of {longest:,.15g}, past the limit of {MAX_DELAY:,}", "delay"
        )
    builder.charge(len(sources), new_members=True)
    return {tuple([(id_, delay + steps) for id_, delay in source]): None for source in sources}


def _multiply(builder: Builder, count: int, factors: int, pairs: Any) -> Sources:
    if factors > MAX_FACTORS:
        raise Refusal(
            f"this makes a product of {factors} sources, past the limit of {MAX_FACTORS}", "factors"
        )
    if count > MAX_CONNECTIONS:
        raise Refusal(
            f"this makes {count:,} products, past the limit of {MAX_CONNECTIONS:,} connections",
            "connections",
        )
    builder.charge(count, new_members=True)
    return {tuple(sorted(a + b)): None for a, b in pairs}


@_function("product", Type.SOURCES, a=Type.SOURCES, b=Type.SOURCES)
def _product(builder: Builder, _: Site, a: Sources, b: Sources) -> Sources:
    factors = max(map(len, a)) + max(map(len, b)) if a and b else 0
    return _multiply(builder, len(a) * len(b), factors, itertools.product(a, b))


@_function("pairwise", Type.SOURCES, a=Type.SOURCES, b=Type.SOURCES)
def _pairwise(builder: Builder, _: Site, a: Sources, b: Sources) -> Sources:
    _same_size("pairwise", a, b)
    factors = max((len(x) + len(y) for x, y in zip(a, b, strict=True)), default=0)
    return _multiply(builder, len(a), factors, zip(a, b, strict=True))


def _ids(neurons: Sources) -> list[NeuronId]:
    return [source[0][0] for source in neurons]


_CONNECTING = {"sources": Type.SOURCES, "targets": Type.NEURONS, "weight": Type.WEIGHT}


@_function("full_connect", Type.CONNECTIONS, **_CONNECTING)
def _full_connect(
    builder: Builder,
    _: Site,
    sources: Sources,
    targets: Sources,
    weight: float | Weight = _DEFAULT_WEIGHT,
) -> dict[Link, Weight]:
    ids, each = _ids(targets), _as_weight(weight)
    builder.admit_connections(len(sources) * len(ids), ids)
    return {(target, source): each for source in sources for target in ids}


@_function("one_to_one", Type.CONNECTIONS, **_CONNECTING)
def _one_to_one(
    builder: Builder,
    _: Site,
    sources: Sources,
    targets: Sources,
    weight: float | Weight = _DEFAULT_WEIGHT,
) -> dict[Link, Weight]:
    _same_size("one_to_one", sources, targets)
    builder.admit_connections(len(sources), _ids(targets))
    return dict.fromkeys(zip(_ids(targets), sources, strict=True), _as_weight(weight))


def _define_weight(kind: WeightKind) -> None:
    @_function(kind.value, Type.WEIGHT, lo=Type.NUMBER, hi=Type.NUMBER)
    def run(_builder: Builder, _site: Site, low: float, high: float) -> Weight:
        spec = WeightSpec(kind, low, high)
        if problem := spec.problem():
            raise Refusal(problem)
        return Weight(spec)


for _kind in (WeightKind.REAL, WeightKind.INT, WeightKind.RANDOM):
    _define_weight(_kind)


@_function("shared", Type.WEIGHT, weight=Type.WEIGHT)
def _shared(_: Builder, site: Site, weight: float | Weight) -> Weight:
    spec, shared = _as_weight(weight)
    return Weight(spec, None if spec.kind is WeightKind.FIXED else shared or site)


@_function("[]", None, set=Type.SET, index=Type.NUMBER)
def _member(builder: Builder, site: Site, members: Set, index: float) -> Any:
    if not members:
        raise Refusal("an empty set has no member to pick")
    at = whole(index, "an index") % len(members)
    return _slice(builder, site, members, float(at), at + 1.0)


@_function("[:]", None, set=Type.SET, start=Type.NUMBER, end=Type.NUMBER)
def _slice(builder: Builder, _: Site, members: Set, start: float, end: float) -> Any:
    low, high, _step = slice(whole(start, "an index"), whole(end, "an index")).indices(len(members))
    builder.charge(max(0, high - low) + low // 10)
    return dict(itertools.islice(members.items(), low, high))


_function("size", Type.NUMBER, set=Type.SET)(lambda _builder, _site, members: float(len(members)))
_function("min", Type.NUMBER, a=Type.NUMBER, b=Type.NUMBER)(lambda _builder, _site, *xs: min(xs))
_function("max", Type.NUMBER, a=Type.NUMBER, b=Type.NUMBER)(lambda _builder, _site, *xs: max(xs))
_function("-", Type.NUMBER, x=Type.NUMBER)(lambda _builder, _site, x: 0.0 - x)
_function("+", Type.NUMBER, x=Type.NUMBER)(lambda _builder, _site, x: x)
_function("not", Type.TRUTH, x=Type.TRUTH)(lambda _builder, _site, x: not x)

ARITHMETIC = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
}
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
EQUALITIES = {"==": operator.eq, "!=": operator.ne}
_ON_PLAIN_VALUES = ARITHMETIC | ORDERINGS | EQUALITIES


def operate(builder: Builder, symbol: str, left: Any, right: Any) -> Any:
    """A binary operator other than `and` and `or`. A set on the left is the caller's own copy."""
    if symbol == "|":
        builder.charge(len(right))
        return unite(left, right)
    if isinstance(left, dict):
        builder.charge(len(left))
        return {member: value for member, value in left.items() if member not in right}
    try:
        result = _ON_PLAIN_VALUES[symbol](left, right)
    except ZeroDivisionError:
        raise Refusal("division by zero") from None
    if not math.isfinite(result):
        raise Refusal("this number is too large")
    return result
