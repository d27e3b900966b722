"""The language's functions: each one's types beside its meaning."""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ngage.grammar import arithmetic
from ngage.grammar.builder import Builder, Refusal
from ngage.grammar.values import Link, Product, Set, Type, show
from ngage.grammar.weights import Computed, Numeric, Site, Weight
from ngage.limits import MAX_CONNECTIONS, MAX_DELAY, MAX_FACTORS
from ngage.network import Activation, WeightKind, WeightSpec

Sources = dict[Product, None]
Links = dict[Link, Weight | Computed]
_DEFAULT_WEIGHT = Weight(WeightSpec())


class Function(NamedTuple):
    """`run` takes the builder, the site of the call, and then one value for each parameter."""

    name: str
    parameters: dict[str, Type]
    required: int
    result: Type | None  # None: the type of the first argument
    run: Callable[..., Any]
    lifted: bool = False  # of numbers it gives a number, and of any weight a weight

    def each(self) -> Iterator[tuple[str, Type]]:
        """The parameters, and then the last for ever."""
        declared = list(self.parameters.items())
        return itertools.chain(declared, itertools.repeat(declared[-1]))


FUNCTIONS: dict[str, Function] = {}
VARIADIC = ("min", "max")
MAKE_NEURONS = ("neurons", "input_neurons")
DRAW_WEIGHTS = (WeightKind.REAL, WeightKind.INT, WeightKind.RANDOM)
ACTIVATE = "()"  # as in `tanh(x)`, or `f(x)` for a gene


def _function(
    name: str, result: Type | None, /, **parameters: Type
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(run: Callable[..., Any]) -> Callable[..., Any]:
        required = len(parameters) - len(run.__defaults__ or ())
        FUNCTIONS[name] = Function(name, parameters, required, result, run)
        return run

    return register


def _lift(name: str, run: Callable[..., Any], /, **parameters: Type) -> None:
    def at_any_site(builder: Builder, _: Site, *values: Any) -> Any:
        return run(builder, *values)

    FUNCTIONS[name] = Function(name, parameters, len(parameters), Type.NUMBER, at_any_site, True)


def whole(value: float, what: str, least: float = -math.inf) -> int:
    if not value.is_integer() or value < least:
        bound = "" if least == -math.inf else f" of at least {least}"
        raise Refusal(f"{what} must be a whole number{bound}, not {show(value)}")
    return int(value)


def stride(value: float) -> int:
    if not value:
        raise Refusal("a step cannot be 0")
    return whole(value, "a step")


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
    bias: Numeric = _DEFAULT_WEIGHT,
    initial: float | None = None,
) -> Sources:
    start = activation.at_zero if initial is None else initial
    count = whole(n, "a number of neurons", 0)
    return builder.make_neurons(site, count, activation, bias, start)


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


_CONNECTING = {"sources": Type.SOURCES, "targets": Type.NEURONS, "weight": Type.WEIGHT}


@_function("full_connect", Type.CONNECTIONS, **_CONNECTING)
def _full_connect(
    builder: Builder,
    site: Site,
    sources: Sources,
    targets: Sources,
    weight: Numeric = _DEFAULT_WEIGHT,
) -> Links:
    ids = builder.admit_connections(site[0], len(sources) * len(targets), targets)
    places = ((i, j) for i in range(len(sources)) for j in range(len(ids)))
    links = [(target, source) for source in sources for target in ids]
    return dict(zip(links, builder.weights_at(site, weight, places), strict=False))


@_function("one_to_one", Type.CONNECTIONS, **_CONNECTING)
def _one_to_one(
    builder: Builder,
    site: Site,
    sources: Sources,
    targets: Sources,
    weight: Numeric = _DEFAULT_WEIGHT,
) -> Links:
    _same_size("one_to_one", sources, targets)
    links = zip(builder.admit_connections(site[0], len(sources), targets), sources, strict=True)
    places = ((i,) for i in range(len(sources)))
    return dict(zip(links, builder.weights_at(site, weight, places), strict=False))


def _define_weight(kind: WeightKind) -> None:
    @_function(kind.value, Type.WEIGHT, lo=Type.NUMBER, hi=Type.NUMBER)
    def run(builder: Builder, site: Site, low: float, high: float) -> Weight:
        spec = WeightSpec(kind, low, high)
        if problem := spec.problem():
            raise Refusal(problem)
        return Weight(spec, None, builder.owned(site))


for _kind in DRAW_WEIGHTS:
    _define_weight(_kind)


@_function("shared", Type.WEIGHT, weight=Type.WEIGHT)
def _shared(builder: Builder, site: Site, weight: Numeric) -> Any:
    return next(iter(builder.bind(site, weight, [()])))


@_function("[]", None, set=Type.SET, index=Type.NUMBER)
def _member(builder: Builder, site: Site, members: Set, index: float) -> Any:
    if not members:
        raise Refusal("an empty set has no member to pick")
    at = whole(index, "an index") % len(members)
    return _slice(builder, site, members, float(at), at + 1.0)


@_function("[:]", None, set=Type.SET, start=Type.NUMBER, end=Type.NUMBER, step=Type.NUMBER)
def _slice(
    builder: Builder,
    _: Site,
    members: Set,
    start: float | None = None,
    end: float | None = None,
    step: float = 1.0,
) -> Any:
    first, last = (None if each is None else whole(each, "an index") for each in (start, end))
    if step != 1:
        builder.charge(len(members))
        return dict(list(members.items())[first : last : stride(step)])
    low, high, _step = slice(first, last).indices(len(members))
    builder.charge(max(0, high - low) + low // 10)
    return dict(itertools.islice(members.items(), low, high))


_function("size", Type.NUMBER, set=Type.SET)(lambda _builder, _site, members: float(len(members)))
_function("ceil", Type.NUMBER, x=Type.NUMBER)(lambda _builder, _site, x: float(math.ceil(x)))
_function("round", Type.NUMBER, x=Type.NUMBER)(lambda _builder, _site, x: float(round(x)))
_function("not", Type.TRUTH, x=Type.TRUTH)(lambda _builder, _site, x: not x)
_lift("-", lambda builder, x: arithmetic.operate(builder, "-", 0.0, x), x=Type.WEIGHT)
_lift("+", lambda _builder, x: x, x=Type.WEIGHT)
_lift("**", arithmetic.power, a=Type.WEIGHT, b=Type.WEIGHT)
_lift("min", arithmetic.minimum, a=Type.WEIGHT, b=Type.WEIGHT)
_lift("max", arithmetic.maximum, a=Type.WEIGHT, b=Type.WEIGHT)
_lift(ACTIVATE, arithmetic.activate, f=Type.ACTIVATION, x=Type.WEIGHT)
for _run in (arithmetic.exp, arithmetic.log, arithmetic.sqrt, arithmetic.sin, arithmetic.cos):
    _lift(_run.__name__, _run, x=Type.WEIGHT)
