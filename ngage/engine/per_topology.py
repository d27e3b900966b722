"""A cache of what is worked out from a topology, which lasts as long as the topology does."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast
from weakref import WeakKeyDictionary

from ngage.network import Topology


def per_topology[Function: Callable[..., Any]](function: Function) -> Function:
    """Remember `function(topology, *options)`. A result must not change, nor hold the topology."""
    results: WeakKeyDictionary[Topology, dict[tuple[Any, ...], Any]] = WeakKeyDictionary()

    @wraps(function)
    def cached(topology: Topology, *options: Any) -> Any:
        known = results.setdefault(topology, {})
        if options not in known:
            known[options] = function(topology, *options)
        return known[options]

    return cast(Function, cached)
