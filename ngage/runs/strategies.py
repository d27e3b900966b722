"""From a run's options to its strategy."""

import contextlib
from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any

from ngage.errors import NgageError, flag, suggestion
from ngage.options import EvolveOptions

if TYPE_CHECKING:
    from ngage.search import Strategy

_LEAST_ODDS, _MOST_ODDS = 1e-6, 1e6


def choose_strategy(options: EvolveOptions) -> "Strategy":
    from ngage.search.strategy import ADAPTATIONS, SELECTIONS, TRANSMISSIONS, Strategy

    given: dict[str, Any] = {}
    if (crossover := options.crossover) is not None:
        if isinstance(crossover, bool) or not (isinstance(crossover, Real) and 0 <= crossover <= 1):
            raise NgageError(f"crossover must be a probability from 0 to 1, not {crossover!r}")
        given["crossover"] = float(crossover)
    choices = {"adaptation": ADAPTATIONS, "transmission": TRANSMISSIONS, "selection": SELECTIONS}
    for name, known in choices.items():
        if (value := getattr(options, name)) is not None:
            if value not in known:
                raise NgageError(f"unknown {name} '{value}'{suggestion(str(value), known)}")
            given[name] = value
    for name in ("scale_odds", "symbol_odds"):
        if odds := _odds(name.replace("_", "-"), getattr(options, name)):
            given[name] = odds
    if options.random_search and (idle := sorted(given.keys() - {"selection"})):
        raise NgageError(
            f"--random-search breeds no children, so {flag(idle[0])} has no use; drop one"
        )
    return Strategy(**given, random_search=bool(options.random_search))


def _odds(option: str, given: object) -> dict[str, float]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise NgageError(f"{option} must map names to numbers, not {given!r}")
    odds = {}
    for name, value in given.items():
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            odds[name] = float(value)
        if not _LEAST_ODDS <= odds.get(name, 0) <= _MOST_ODDS:
            raise NgageError(
                f"{option} of '{name}' must be a number from {_LEAST_ODDS:f} to "
                f"{_MOST_ODDS:,.0f}, not {value!r}"
            )
    return odds
