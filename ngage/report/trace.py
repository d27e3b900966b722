"""Neurons' values along a string, above the symbols that are allowed next."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from ngage.network import Floats
from ngage.report.canvas import Destination, canvas, plottable, printable

_MOST_LABELLED = 80  # steps; a longer string gets numbers in place of its symbols


def draw_trace(
    symbols: Sequence[str],
    series: Mapping[str, Floats],
    alphabet: Sequence[str],
    allowed: NDArray[np.bool_],
    path: Destination,
) -> None:
    """Each of `series` is (steps,), and `allowed` is (steps, alphabet). Raises `NgageError`."""
    steps = np.arange(1, len(symbols) + 1)
    labelled = len(steps) <= _MOST_LABELLED
    heights = [0.9] * len(series) + [0.3 + 0.2 * len(alphabet)]
    with canvas(path, (10, 0.9 + sum(heights) + 0.25 * len(series))) as figure:
        panels = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)
        *above, below = panels[:, 0]
        for axes, (label, values) in zip(above, series.items(), strict=True):
            shown = plottable(values)
            axes.plot(steps, shown, color="#0072b2", marker="o" if labelled else "", markersize=4)
            axes.set_title(printable(label, 120), loc="left", fontsize=9)
            axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
            axes.margins(y=0.15)
            axes.grid(color="0.92")
        _draw_allowed(below, symbols, alphabet, allowed)
        if labelled:
            below.set_xticks(steps, [printable(symbol, 3) for symbol in symbols])
        below.set_xlabel("the symbol just read" if labelled else "step")


def _draw_allowed(
    axes: Axes, symbols: Sequence[str], alphabet: Sequence[str], allowed: NDArray[np.bool_]
) -> None:
    extent = (0.5, len(symbols) + 0.5, len(alphabet) - 0.5, -0.5)
    colours = ListedColormap(["white", "#9fd8c4"])
    axes.imshow(
        allowed.T, colours, aspect="auto", interpolation="nearest", vmin=0, vmax=1, extent=extent
    )
    axes.set_yticks(range(len(alphabet)), [printable(symbol, 3) for symbol in alphabet])
    axes.set_title(
        "allowed next (green), and what came next (a dot, or a red cross if it was not allowed)",
        loc="left",
        fontsize=9,
    )
    # The string closes with the symbol that opened it.
    coming = np.array([alphabet.index(symbol) for symbol in [*symbols[1:], symbols[0]]])
    foreseen = allowed[np.arange(len(coming)), coming]
    for chosen, style in ((foreseen, "k."), (~foreseen, "rx")):
        axes.plot(np.flatnonzero(chosen) + 1, coming[chosen], style)
