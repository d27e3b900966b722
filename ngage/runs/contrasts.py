"""Each later folder's runs, tested against those of the first."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ngage.analysis.significance import FEWEST_RUNS, PAIRED, Difference, holm, paired, unpaired
from ngage.errors import counted
from ngage.runs.result import Result

MEASURES = ("fitness", "held_out", "evaluations", "size", "seconds")
_COUNTS = ("evaluations", "size")


class Contrast(NamedTuple):
    """One measure of one folder, less that of the first."""

    place: int  # of the folder, among those compared
    measure: str
    runs: tuple[int, int]  # that were tested: the first folder's, and this one's
    difference: Difference
    p_holm: float  # corrected for all the folders that were tested on this measure

    def to_dict(self) -> dict[str, Any]:
        test, mean, effect, p = self.difference
        return {
            "test": test,
            "tested_runs": self.runs[1],
            "tested_against": self.runs[0],
            **mean.columns("difference"),
            "effect": effect,
            "p": p,
            "p_holm": self.p_holm,
        }

    def cells(self) -> list[str]:
        test, mean, effect, _ = self.difference
        first, own = self.runs
        runs = f"{own:,} pairs" if test == PAIRED else f"{own:,} and {first:,} runs"
        spec = ",.0f" if abs(mean.value or 0) >= 1_000 and self.measure in _COUNTS else ".4g"
        numbers = format(mean, spec), f"{effect:.2f}", f"{self.p_holm:.3g}"
        return [self.measure.replace("_", " "), *numbers, f"{test}, {runs}"]


def contrasts(
    first: Sequence[Result], later: dict[int, Sequence[Result]]
) -> tuple[list[Contrast], dict[int, list[str]]]:
    """The tests, and remarks on how each folder was tested, by its place."""
    found: list[Contrast] = []
    remarks: dict[int, list[str]] = {}
    for place, results in later.items():
        own, remarks[place] = _against(first, results, place)
        found += own
    for measure in MEASURES:
        family = [index for index, one in enumerate(found) if one.measure == measure]
        for index, p in zip(family, holm([found[i].difference.p for i in family]), strict=True):
            found[index] = found[index]._replace(p_holm=p)
    return found, remarks


def _against(
    first: Sequence[Result], second: Sequence[Result], place: int
) -> tuple[list[Contrast], list[str]]:
    shared = {one.seed for one in first} & {one.seed for one in second}
    usable = len(shared) or min(len(first), len(second))
    if usable < FEWEST_RUNS:
        return [], [f"no test, which needs {FEWEST_RUNS} runs in each; use --runs"]
    found, remarks = [], []
    if not shared:
        remarks.append("the seeds do not pair, so the test is unpaired; give both one --seed")
    elif spare := len(first) + len(second) - 2 * len(shared):
        remarks.append(f"the tests leave out {counted(spare, 'run')} with no partner of that seed")
    for measure in MEASURES:
        a, b = _by_seed(first, measure), _by_seed(second, measure)
        if not (a or b):
            continue
        lacking = len(first) + len(second) - len(a) - len(b)
        if shared:
            a, b = ({seed: each[seed] for seed in a if seed in b} for each in (a, b))
        enough = min(len(a), len(b)) >= FEWEST_RUNS
        if lacking:
            so = "which its test leaves out" if enough else "so it has no test"
            remarks.append(f"{measure} is missing or not finite in {counted(lacking, 'run')}, {so}")
        if enough:
            with np.errstate(all="ignore"):  # a held-out score may be near overflow
                difference = (paired if shared else unpaired)([*a.values()], [*b.values()])
            found.append(Contrast(place, measure, (len(a), len(b)), difference, difference.p))
    return found, remarks


def _by_seed(results: Sequence[Result], measure: str) -> dict[int, float]:
    values = ((one.seed, one.measures()[measure]) for one in results)
    return {seed: value for seed, value in values if value is not None and math.isfinite(value)}
