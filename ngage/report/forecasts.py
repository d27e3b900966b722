"""Forecasts or a simulation, against the truth and the baselines."""

from itertools import pairwise
from typing import Any

import numpy as np

from ngage.report.canvas import COLOURS, canvas, plottable, printable
from ngage.report.inline import Inline
from ngage.tasks.assessment import Forecasts

_TRUTH, _LEFT_OUT = "#22272e", ("mean",)  # a constant would only stretch the axes


def plot(found: Forecasts) -> list[Inline]:
    name = printable(found.target, 30)
    models = [model for model in found.curves if model not in ("truth", *_LEFT_OUT)]
    colours = dict(zip(models, COLOURS, strict=False))
    key = [(colour, printable(model, 30)) for model, colour in colours.items()]
    curves = Inline(f"Predictions of {name} on held-out rows", [(_TRUTH, "truth"), *key])
    with canvas(curves, (7.5, 3.0)) as figure:
        axes, truth = figure.subplots(), _values(found.curves.get("truth", []))
        axes.plot(truth, color=_TRUTH, lw=1.2)
        low, high = axes.get_ylim()
        for place, (model, colour) in enumerate(colours.items()):
            values = _values(found.curves[model])
            for first, last in pairwise([*found.origins, len(values)]):
                style: dict[str, Any] = (
                    {"lw": 0.8, "alpha": 0.8} if place else {"lw": 1.6, "zorder": 3}
                )
                axes.plot(np.arange(len(values))[first:last], values[first:last], colour, **style)
        for origin in found.origins[1:]:
            axes.axvline(origin - 0.5, color="0.88", lw=0.7, zorder=0)
        room = (high - low) / 4  # a model that runs away leaves the picture
        axes.set(xlabel="held-out step", ylabel=name, ylim=(low - room, high + room))
    if not found.errors:
        return [curves]
    errors = Inline(f"The error in {name}, by how far ahead", key)
    with canvas(errors, (7.5, 2.5)) as figure:
        axes = figure.subplots()
        for model, colour in colours.items():
            values = _values(found.errors.get(model, []))
            axes.plot(1 + np.arange(len(values)), values, colour)
        axes.locator_params("x", integer=True)
        axes.set(xlabel="steps ahead", ylabel="RMSE", ylim=(0, None))
    return [curves, errors]


def _values(curve: list[float | None]) -> np.ndarray:
    return plottable(np.array(curve, float))
