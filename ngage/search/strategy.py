"""The settings of the search among topologies."""

from collections.abc import Mapping
from dataclasses import dataclass, field

ADAPTATIONS = ("fixed", "schedule", "learned")
TRANSMISSIONS = ("off", "parents", "population")
SELECTIONS = ("fitness", "nsga2")


@dataclass(frozen=True, kw_only=True)
class Strategy:
    """docs/search.md says what each means, and gives the study behind the defaults."""

    crossover: float = 0.0
    adaptation: str = "fixed"
    scale_odds: Mapping[str, float] = field(default_factory=dict)
    symbol_odds: Mapping[str, float] = field(default_factory=dict)
    transmission: str = "population"
    selection: str = "fitness"
    random_search: bool = False
