"""How a network counts 0^n1^n, in the terms of Bodén et al. See docs/reference/analysis.md."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Any

import numpy as np

from ngage.analysis.dynamics import FixedPoint, System, analyze
from ngage.analysis.dynamics.systems import is_real, paths
from ngage.engine.transition import Transition
from ngage.network import Floats, Network

if TYPE_CHECKING:
    from ngage.report.canvas import Destination

# Always predicting 1 scores 0.71. The paper's successes are often a little short of 1.
PREDICTOR_SCORE = 0.9
_SHORTEST_TELLING = 5


class Mechanism(StrEnum):
    OSCILLATING = "oscillating"
    MONOTONIC = "monotonic"
    SPIRALLING = "spiralling"
    PUSH = "push"
    OTHER = "other"


class Kind(StrEnum):
    """What the paper's Figures 2 to 7 show, in their order."""

    OSCILLATION = "oscillation"
    SPIRAL = "spiral"
    ELBOW = "elbow"
    SEVERAL = "several-fixed-points"
    MONOTONIC = "monotonic"
    PUSH = "push"

    @property
    def figure(self) -> int:
        return 2 + list(Kind).index(self)


@dataclass(frozen=True, eq=False)
class Phase:
    """The half of a string in which one symbol is read."""

    system: System
    path: Floats  # (n + 1, dim): the state before the first such symbol, then after each
    main: FixedPoint | None  # None only where there is no fixed point

    @property
    def fixed_points(self) -> tuple[FixedPoint, ...]:
        return self.system.fixed_points


@dataclass(frozen=True, eq=False)
class Explanation:
    """The two conditions of Rodriguez et al. are None where they are not defined."""

    network: Network
    g0: Phase
    g1: Phase
    n: int  # of the string that was followed
    mechanism: Mechanism
    kinds: frozenset[Kind]
    rate_product: float | None  # of the two largest moduli; the first condition asks for 1
    misalignment: float | None  # in degrees; the second condition asks for 0

    def to_dict(self) -> dict[str, Any]:
        phases = (self.g0, self.g1)
        return {
            "mechanism": self.mechanism.value,
            "kinds": [kind.value for kind in Kind if kind in self.kinds],
            "n": self.n,
            "main": [p.fixed_points.index(p.main) if p.main else None for p in phases],
            "rate_product": self.rate_product,
            "misalignment": self.misalignment,
        }

    def __str__(self) -> str:
        lines = [f"Mechanism on 0^n1^n: {self.mechanism}"]
        if self.rate_product is not None:
            lines.append(f"Product of the two rates  {self.rate_product:.3f} (ideally 1)")
        if self.misalignment is not None:
            lines.append(f"G0's point off G1's axis  {self.misalignment:.1f} degrees (ideally 0)")
        return "\n  ".join(lines)

    def draw(self, path: Destination, title: str | None = None) -> None:
        from ngage.report import draw_dynamics

        draw_dynamics(
            self.network,
            [self.g0.system, self.g1.system],
            path,
            steps=self.n,
            names=["G0", "G1"],
            main=[phase.main for phase in (self.g0, self.g1) if phase.main],
            title=f"Mechanism: {self.mechanism}" if title is None else title,
        )


def classify(network: Network, payoffs: Floats, starts: int | None = None) -> Explanation:
    """`payoffs` are those of the training strings, from n = 1, each from the initial state.

    The string that is followed is the longest that is predicted rightly.
    """
    lengths = range(_SHORTEST_TELLING, len(payoffs) + 1)
    n = max((n for n in lengths if payoffs[n - 1] == 1), default=len(payoffs))
    systems = analyze(network, starts=starts)
    with np.errstate(all="ignore"):  # an unbounded state may overflow
        g0, g1 = map(_phase, systems, paths(Transition(network), systems, n), strict=True)
        mechanism = _mechanism(g0, g1)
        kinds = _kinds(mechanism, g0, g1)
    found = network, g0, g1, n, mechanism, kinds
    if not (g0.main and g1.main):
        return Explanation(*found, None, None)
    rate_product = abs(g0.main.leading * g1.main.leading)
    return Explanation(*found, rate_product, _misalignment(g0.main, g1.main))


def _phase(system: System, path: Floats) -> Phase:
    """The main fixed point is the one whose linearisation best predicts the steps taken."""

    def error(point: FixedPoint) -> float:
        offsets = path - point.full_state
        misses = offsets[1:] - offsets[:-1] @ point.jacobian.T
        return float(np.median(np.linalg.norm(misses, axis=1)))

    return Phase(system, path, min(system.fixed_points, key=error, default=None))


def _mechanism(g0: Phase, g1: Phase) -> Mechanism:
    if g0.main and g1.main:
        if not (is_real(g0.main.leading) or is_real(g1.main.leading)):
            return Mechanism.SPIRALLING
        if "R2" in g1.main.code and "R1" in g1.main.code:
            return Mechanism.PUSH
    # The trajectory decides the rest: a code such as A2A1 allows either.
    headings = _heading(g0.path), _heading(g1.path)
    if all(heading < 0 for heading in headings):
        return Mechanism.OSCILLATING
    return Mechanism.MONOTONIC if all(heading > 0 for heading in headings) else Mechanism.OTHER


def _heading(path: Floats) -> float:
    """Positive if most steps go on as the one before did, and negative if most turn back."""
    steps = np.diff(path[1:], axis=0)  # the first is the jump from the other system
    return float(np.sign(np.sum(steps[1:] * steps[:-1], axis=1)).sum())


def _kinds(mechanism: Mechanism, g0: Phase, g1: Phase) -> frozenset[Kind]:
    several = len(g0.fixed_points) > 1 or len(g1.fixed_points) > 1
    oscillating = mechanism is Mechanism.OSCILLATING
    elbow = oscillating and _has_elbow(g1)
    resembles = {
        Kind.OSCILLATION: oscillating and not (elbow or several),
        Kind.SPIRAL: mechanism is Mechanism.SPIRALLING,
        Kind.ELBOW: elbow,
        Kind.SEVERAL: several,
        Kind.MONOTONIC: mechanism is Mechanism.MONOTONIC,
        Kind.PUSH: mechanism is Mechanism.PUSH,
    }
    return frozenset(kind for kind, holds in resembles.items() if holds)


def _has_elbow(g1: Phase) -> bool:
    """Whether the first 1 leaves the state well short of where the outward oscillation begins."""
    if not g1.main:
        return False
    before, first, *later = np.linalg.norm(g1.path - g1.main.full_state, axis=1)
    return bool(first > 2 * min(later) and first > before / 5)


def _misalignment(zero: FixedPoint, one: FixedPoint) -> float | None:
    """The angle at G1's point between G0's point and the axis along which G1 attracts most."""
    weakest = np.abs(one.eigenvalues).argmin()
    offset = zero.full_state - one.full_state
    if len(offset) < 2 or not offset.any() or not is_real(one.eigenvalues[weakest]):
        return None
    cosine = abs(offset @ one.eigenvectors[:, weakest]) / np.linalg.norm(offset)
    return float(np.degrees(np.arccos(min(1.0, float(cosine)))))
