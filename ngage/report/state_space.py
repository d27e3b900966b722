"""A trajectory among fixed points, in the manner of Figures 2 to 7 of Bodén et al."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ngage.analysis.dynamics import FixedPoint, System
from ngage.analysis.dynamics.equation import LARGEST_STATE
from ngage.analysis.dynamics.systems import is_real, paths
from ngage.engine.transition import Transition
from ngage.errors import NgageError
from ngage.network import Floats, Network, NetworkLike
from ngage.report.boundary import Decision
from ngage.report.canvas import COLOURS, Destination, canvas, printable

_MARKERS = "sD^vPX"
_LEGEND_ENTRIES = 20
_GRID = 120
_FAR = 20  # a fixed point so many times further out than the trajectory would shrink it to a dot


@dataclass(frozen=True)
class _Leg:
    """The part of the trajectory that one system makes."""

    system: System
    name: str
    colour: str
    path: Floats  # (steps + 1, dim), from the state in which it takes over


@dataclass(frozen=True)
class _Plane:
    origin: Floats  # (dim,)
    axes: Floats  # (2, dim)
    labels: list[str]

    def project(self, states: Floats) -> Floats:
        return (states - self.origin) @ self.axes.T


def draw_dynamics(
    network: NetworkLike,
    systems: Sequence[System],
    path: Destination,
    *,
    steps: int = 10,
    names: Sequence[str] | None = None,
    main: Collection[FixedPoint] = (),
    title: str | None = None,
) -> None:
    """Draw the systems of `ngage.analyze`, and a trajectory that spends `steps` in each in turn.

    The `main` fixed points are drawn as stars. Raises `NgageError`.
    """
    if not systems or steps < 1:
        raise NgageError("there is nothing to draw: give at least one system and one step")
    network = Network.of(network)
    transition = Transition(network)
    parts = np.array(paths(transition, systems, steps))
    parts[~(np.abs(parts) <= LARGEST_STATE).all(axis=2)] = np.nan  # a runaway ends the line
    names = names or [system.name for system in systems]
    legs = [
        _Leg(system, printable(name, 30), COLOURS[i % len(COLOURS)], parts[i])
        for i, (system, name) in enumerate(zip(systems, names, strict=True))
    ]
    points = [point.full_state for system in systems for point in system.fixed_points]
    later = np.concatenate(parts[:, 1:])
    visited = np.vstack([np.nan_to_num(parts[0, 0]), later[~np.isnan(later[:, 0])]])
    reach = _FAR * max(1, np.abs(visited).max())
    shown = np.vstack([visited, *(point for point in points if np.abs(point).max() <= reach)])
    decision = Decision(network, transition, systems[-1].input)
    label = f"decision boundary under {legs[-1].name}" + ", read a step later" * decision.delayed
    with canvas(path, (10, 6.4), title) as figure, np.errstate(all="ignore"):
        left, right = figure.subplots(1, 2)
        if len(transition.slots) == 1:
            _draw_line(left, right, transition, legs, shown, main)
            levels = np.linspace(*_limits(shown[:, 0]), 1000)
            for margin in decision.margins(levels[:, np.newaxis]):
                for level in levels[1:][np.diff(margin > 0)]:
                    right.axhline(level, color="0.3", ls="--", label=label)
        else:
            plane = _plane(transition, shown)
            _draw_plane(left, right, plane, legs, shown, main)
            _draw_boundary(left, plane, visited[-1], decision, label)
        _legend(figure)


def _plane(transition: Transition, states: Floats) -> _Plane:
    if len(transition.slots) == 2:
        ago = {1: "", 2: ", a step earlier"}
        labels = [f"neuron {neuron}{ago[delay]}" for neuron, delay in transition.slots]
        return _Plane(np.zeros(2), np.eye(2), labels)
    origin = states.mean(axis=0)
    variances, axes = np.linalg.eigh((states - origin).T @ (states - origin))
    shares = variances[::-1] / (variances.sum() or 1)
    labels = [f"principal component {i + 1} ({abs(shares[i]):.0%} of variance)" for i in (0, 1)]
    return _Plane(origin, axes.T[::-1][:2], labels)


def _limits(values: Floats) -> tuple[float, float]:
    margin = 0.08 * np.ptp(values) if np.ptp(values) > 1e-6 * (1 + abs(values[0])) else 0.5
    return values.min() - margin, values.max() + margin


def _draw_plane(
    left: Axes,
    right: Axes,
    plane: _Plane,
    legs: list[_Leg],
    shown: Floats,
    main: Collection[FixedPoint],
) -> None:
    across, up = map(_limits, plane.project(shown).T)
    for axes, heading in ((left, "Trajectory"), (right, "Eigenvectors")):
        axes.set(title=heading, xlim=across, ylim=up, xlabel=plane.labels[0], box_aspect=1)
    left.set_ylabel(plane.labels[1])
    left.plot(*plane.project(legs[0].path[0]), "ko", mfc="white", zorder=4, label="initial state")
    for leg in legs:
        path = plane.project(leg.path)
        label = f"{leg.name}, {len(path) - 1} steps"
        left.plot(*path.T, ".-", color=leg.colour, lw=0.8, markevery=slice(1, None), label=label)
        right.plot(*path[1:].T, ".", color=leg.colour, alpha=0.25)
        for step in {1, len(path) - 1}:
            left.annotate(
                str(step), path[step], (6, 5), textcoords="offset points", color=leg.colour
            )
        places = [plane.project(point.full_state) for point in leg.system.fixed_points]
        _mark(left, leg, places, main, hollow=True)
        _mark(right, leg, places, main)
        for point, place in zip(leg.system.fixed_points[:_LEGEND_ENTRIES], places, strict=False):
            _draw_eigenvectors(right, plane, point, place, leg.colour, not main or point in main)
    for style, label in (("-", "attracting axis"), (":", "repelling or neutral axis")):
        right.plot([], [], style, color="0.3", label=label)


def _draw_eigenvectors(
    axes: Axes, plane: _Plane, point: FixedPoint, place: Floats, colour: str, bold: bool
) -> None:
    """The two of largest modulus: a line for a real one, an ellipse for a complex pair."""
    spans = np.array([np.ptp(axes.get_xlim()), np.ptp(axes.get_ylim())])
    for index in np.argsort(-np.abs(point.eigenvalues))[:2]:
        value, vector = point.eigenvalues[index], plane.axes @ point.eigenvectors[:, index]
        length = np.linalg.norm(vector / spans)
        if length < 1e-9:  # at right angles to the plane
            continue
        if is_real(value):
            sweep = np.array([-1.5, 1.5]) if bold else np.array([-0.12, 0.12])
        else:
            sweep = 0.12 * np.exp(1j * np.linspace(0, 2 * np.pi, 60))
        curve = place + np.outer(sweep, vector / length).real
        style = "-" if abs(value) < 1 else ":"
        axes.plot(*curve.T, style, color=colour, lw=1.3, alpha=1 if bold else 0.5)


def _mark(
    axes: Axes, leg: _Leg, places: list[Floats], main: Collection[FixedPoint], hollow: bool = False
) -> None:
    """Mark a system's fixed points, with one marker and one entry in the legend for each code."""
    groups: dict[tuple[bool, str], list[Floats]] = {}
    for point, place in zip(leg.system.fixed_points, places, strict=True):
        note = " (main)" if point in main else " (one of a continuum)" * bool(len(point.directions))
        groups.setdefault((point in main, point.short_code + note), []).append(place)
    for index, ((is_main, code), members) in enumerate(groups.items()):
        axes.plot(
            *np.transpose(members),
            "*" if is_main else _MARKERS[index % len(_MARKERS)],
            ms=13 if is_main else 7,
            mec="black",
            mew=0.7,
            mfc="none" if hollow else leg.colour,  # a trajectory is densest at its fixed point
            zorder=5,
            label="" if hollow else f"{leg.name}: {code}",
        )
    if not places and not hollow:
        axes.plot([], [], " ", label=f"{leg.name}: no fixed point")


def _draw_boundary(
    axes: Axes, plane: _Plane, through: Floats, decision: Decision, label: str
) -> None:
    """Above two dimensions only a slice can be shown: the one that holds the state `through`."""
    label += " (a slice)" * (len(through) > 2)
    x, y = np.meshgrid(np.linspace(*axes.get_xlim(), _GRID), np.linspace(*axes.get_ylim(), _GRID))
    states = (
        through + (np.column_stack([x.ravel(), y.ravel()]) - plane.project(through)) @ plane.axes
    )
    for margin in decision.margins(states):
        if (margin > 0).any() and (margin < 0).any():
            axes.contour(
                x, y, margin.reshape(x.shape), [0], colors="0.3", linestyles="--", linewidths=1
            )
            axes.plot([], [], "--", color="0.3", lw=1, label=label)


def _draw_line(
    left: Axes,
    right: Axes,
    transition: Transition,
    legs: list[_Leg],
    shown: Floats,
    main: Collection[FixedPoint],
) -> None:
    """With one dimension: each map with its cobweb, and the state over time."""
    limits, name = _limits(shown[:, 0]), f"neuron {transition.neurons[0]}"
    left.set(title="Map", xlim=limits, ylim=limits, xlabel=name, ylabel="a step later")
    right.locator_params("x", integer=True)
    right.set(title="Trajectory", ylim=limits, xlabel="step", ylabel=name)
    left.plot(limits, limits, color="0.7", lw=0.8)
    levels = np.linspace(*limits, 400)[:, np.newaxis]
    for index, leg in enumerate(legs):
        left.plot(levels, transition.step(levels, leg.system.input)[0], color=leg.colour)
        corners = np.repeat(leg.path[:, 0], 2)
        left.plot(corners[:-1], corners[1:], color=leg.colour, lw=0.6, alpha=0.7)
        _mark(left, leg, [np.repeat(point.state, 2) for point in leg.system.fixed_points], main)
        times = np.arange(len(leg.path)) + index * (len(leg.path) - 1)
        right.plot(times, leg.path, ".-", color=leg.colour, lw=0.8, label=leg.name)


def _legend(figure: Figure) -> None:
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    labels = list(entries)[:_LEGEND_ENTRIES]
    hidden = len(entries) - len(labels)
    figure.legend(
        [entries[label] for label in labels],
        labels,
        loc="outside lower center",
        ncols=3 if max(map(len, labels)) < 50 else 2,
        frameon=False,
        borderpad=1,
        title=f"{hidden} more entries are left out" if hidden else None,
    )
