"""A picture of a table's held-out predictions against the truth."""

import numpy as np
from matplotlib.axes import Axes

from ngage.report.canvas import COLOURS, canvas, plottable, printable
from ngage.report.inline import Inline
from ngage.tasks.assessment import Predictions

_MOST_LABELLED = 20  # classes


def fit(target: str, predictions: Predictions) -> Inline:
    name = printable(target, 30)
    picture = Inline(f"Predictions of {name} against the truth, on held-out rows")
    with canvas(picture, (5.0, 4.0)) as figure:
        axes = figure.subplots()
        (_confusion if predictions.classes else _scatter)(axes, predictions)
        axes.set(xlabel=f"true {name}", ylabel=f"predicted {name}")
    return picture


def _scatter(axes: Axes, predictions: Predictions) -> None:
    axes.plot(*plottable(predictions.table).T, "o", color=COLOURS[0], ms=3.5, alpha=0.55, mew=0)
    ends = [*axes.get_xlim(), *axes.get_ylim()]
    span = min(ends), max(ends)
    axes.plot(span, span, color="0.6", lw=0.8, zorder=0)
    axes.set(xlim=span, ylim=span, aspect="equal")


def _confusion(axes: Axes, predictions: Predictions) -> None:
    """Shaded by the share of each true class, so that a rare one shows."""
    counts = plottable(predictions.table).T
    shares = counts / counts.sum(axis=0).clip(1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, origin="lower", interpolation="none")
    if len(counts) <= _MOST_LABELLED:
        labels = [printable(label, 12) for label in predictions.classes]
        axes.set_xticks(range(len(labels)), labels, rotation=90 * (len("".join(labels)) > 36))
        axes.set_yticks(range(len(labels)), labels)
        for row, column in np.argwhere(counts > 0):
            colour = "white" if shares[row, column] > 0.55 else "black"
            axes.text(
                column, row, f"{counts[row, column]:,.0f}", color=colour, ha="center", va="center"
            )
