"""How a network does beyond what the search saw, and beside simple baselines."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np

from ngage.errors import NgageError
from ngage.network import Floats
from ngage.network.fields import convert
from ngage.tasks.trajectory import Trajectory

_STANDARD_ERRORS = 2  # by which a lead must exceed zero to count
_BY_CHANCE = ": its lead is within chance"


class Score(NamedTuple):
    value: float  # as it is reported
    losses: Floats  # one for each row, string or episode; lower is better

    def leads(self, other: Score) -> bool:
        """Whether it is better on the same cases, by more than chance explains."""
        gains = other.losses - self.losses
        error = gains.std(ddof=1) / math.sqrt(len(gains)) if len(gains) > 1 else math.inf
        return bool(gains.mean() > _STANDARD_ERRORS * error)


class Predictions(NamedTuple):
    """Held-out rows of one target, with no inputs."""

    classes: tuple[str, ...]  # none for numbers
    table: Floats  # rows of the truth and the prediction; or counts, by true and predicted class

    def to_dict(self) -> dict[str, Any]:
        return {"classes": self.classes, "table": self.table.tolist()}


@dataclass(frozen=True)
class Forecasts:
    """A stretch of one target's held-out rows. Each model starts again at each of `origins`."""

    target: str
    origins: list[int]
    curves: dict[str, list[float | None]]  # of the truth, the network and each baseline
    errors: dict[str, list[float | None]]  # of each model, by the steps ahead

    @classmethod
    def read(cls, content: Any) -> Forecasts:
        return convert(content, cls, "the forecasts")


def read_predictions(content: Any) -> dict[str, Predictions]:
    found = {}
    try:
        for name, entry in content.items():
            classes = tuple(map(str, entry["classes"]))
            shape = (len(classes),) * 2 if classes else (-1, 2)
            found[name] = Predictions(classes, np.array(entry["table"], float).reshape(shape))
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise NgageError(f"the file is damaged ({error!s:.100}); delete it") from None
    return found


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """It never guides a search."""

    summary: str  # the score, and then a line for each remark
    correct_up_to: int | None = None  # for a language
    first_failure: str | None = None  # the string, if there was one
    held_out: float | None = None
    baselines: dict[str, float] = field(default_factory=dict)  # on the cases of `held_out`
    recall: dict[str, float] = field(default_factory=dict)  # for each class
    outliers: list[int] = field(default_factory=list)  # the lines whose labels a recogniser doubts
    rmse: dict[str, float] = field(default_factory=dict)  # of a series, by target, in its units
    # For each target of a table, for the report's picture.
    predictions: dict[str, Predictions] = field(default_factory=dict, repr=False, compare=False)
    episode: Trajectory | None = field(default=None, repr=False, compare=False)  # likewise
    forecasts: Forecasts | None = field(default=None, repr=False, compare=False)

    def beside(self, own: Score, baselines: Mapping[str, Score], spec: str = ".4f") -> Self:
        """With `own` as the held-out score, and lines on how it compares. `spec` formats scores."""
        listed = ", ".join(f"{name} {score.value:{spec}}" for name, score in baselines.items())
        lines = [self.summary, f"baselines: {listed}"]
        with np.errstate(all="ignore"):
            unbeaten = [name for name, score in baselines.items() if not own.leads(score)]
            behind = [n for n in unbeaten if not own.losses.mean() < baselines[n].losses.mean()]
        for names, why in ((behind, ""), ([n for n in unbeaten if n not in behind], _BY_CHANCE)):
            if names:
                quoted = " or ".join(f"'{name}'" for name in names)
                lines.append(f"the network is no better than the baseline {quoted}{why}")
        scores = {name: score.value for name, score in baselines.items()}
        return replace(self, summary="\n".join(lines), held_out=own.value, baselines=scores)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {each.name: getattr(self, each.name) for each in fields(self) if each.repr}
