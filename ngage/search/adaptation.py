"""The probabilities by which each operator picks its scale and its symbol."""

import math
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from ngage.errors import NgageError, suggestion
from ngage.grammar import Family
from ngage.options import Options
from ngage.search.sites import SCALES, Sites, symbol_depths

_EVEN_AT = 15  # the generation at which the schedule favours neither end
_STEEPNESS = 1.5  # at first, the coarsest is e³ times as likely as the finest
_RATE = 0.25  # how far one reward moves a quality
_TEMPERATURE = 0.15
_EXPLORATION = 0.2  # the share that is spread evenly, so that every choice is tried again


class Choice(NamedTuple):
    operator: str
    scale: str
    symbol: str


Qualities = dict[tuple[str, ...], float]
"""All that is learned. By (operator,), its recent reward; by (operator, "scale" or "symbol", name),
how much more than that the choice has lately earned."""


def reinforce(qualities: Qualities, choice: Choice, reward: float) -> None:
    """A reward, from 0 to 1, is compared with the operator's usual one.

    Most children are worse than their elders: by plain rewards, the least tried would look best.
    """
    usual = qualities.setdefault((choice.operator,), reward)
    targets: Qualities = {
        (choice.operator,): reward,
        (choice.operator, "scale", choice.scale): reward - usual,
        (choice.operator, "symbol", choice.symbol): reward - usual,
    }
    for key, target in targets.items():
        quality = qualities.get(key, 0)
        qualities[key] = quality + _RATE * (target - quality)


def draw(odds: Mapping[str, float], among: Collection[str], rng: np.random.Generator) -> str:
    names = list(among)
    sums = np.cumsum([odds[name] for name in names])
    return names[int(sums.searchsorted(rng.random() * sums[-1]))]


class Probabilities(NamedTuple):
    """One operator's, in one generation."""

    scale: dict[str, float]
    symbol: dict[str, float]

    def pick(self, sites: Sites, rng: np.random.Generator) -> tuple[str, str]:
        """A scale among those that the tree has, then a symbol among those at that scale."""
        scale = draw(self.scale, sites, rng)
        return scale, draw(self.symbol, sites[scale], rng)


class Adaptation:
    """Settings alone: the probabilities are a function of the generation and the qualities."""

    def __init__(self, options: Options, family: Family, symbols: Mapping[str, list[str]]) -> None:
        """`symbols` has those on which each operator can act."""
        self.kind, self.symbols = options["adaptation"], symbols
        self._odds: dict[str, Any] = {
            "scale": options["scale_odds"] or {},
            "symbol": options["symbol_odds"] or {},
        }
        self._depths = {
            "scale": {scale: depth for depth, scale in enumerate(SCALES)},
            "symbol": symbol_depths(family),
        }
        for aspect, known in self._depths.items():
            for name in self._odds[aspect]:
                if name not in known:
                    hint = suggestion(str(name), known)
                    raise NgageError(f"{aspect}-odds has the unknown {aspect} '{name}'{hint}")

    def at(self, generation: int, qualities: Qualities) -> dict[str, Probabilities]:
        return {
            operator: Probabilities(
                self._shares(operator, "scale", SCALES, generation, qualities),
                self._shares(operator, "symbol", symbols, generation, qualities),
            )
            for operator, symbols in self.symbols.items()
        }

    def _shares(
        self,
        operator: str,
        aspect: str,
        names: Collection[str],
        generation: int,
        qualities: Qualities,
    ) -> dict[str, float]:
        odds = dict.fromkeys(names, 1.0)
        if self.kind == "schedule":
            depths = self._depths[aspect]
            tilt = 2 * _STEEPNESS * (generation - _EVEN_AT) / (generation + _EVEN_AT)
            deepest = max(1, *depths.values())
            odds = {name: math.exp(tilt * depths[name] / deepest) for name in names}
        elif self.kind == "learned":
            greedy = _normalised(
                {
                    name: math.exp(qualities.get((operator, aspect, name), 0) / _TEMPERATURE)
                    for name in names
                }
            )
            even = _EXPLORATION / len(names)
            odds = {name: even + (1 - _EXPLORATION) * share for name, share in greedy.items()}
        return _normalised({name: odds[name] * self._odds[aspect].get(name, 1) for name in names})


def _normalised(odds: dict[str, float]) -> dict[str, float]:
    total = sum(odds.values())
    return {name: value / total for name, value in odds.items()}
