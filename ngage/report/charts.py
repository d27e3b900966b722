"""Charts of a run: its history, its front, its generalisation and its held-out predictions."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator, NullFormatter, StrMethodFormatter

from ngage.network import Floats
from ngage.report.canvas import COLOURS, canvas, plottable, printable
from ngage.report.exhibits import ByLength
from ngage.report.inline import Inline
from ngage.runs import TradeOff
from ngage.tasks.assessment import Predictions

Columns = Mapping[str, Floats]
"""Those of history.csv, by name."""

_SIZE, _BROAD = (5.0, 3.0), (6.0, 2.7)  # inches
MOST_POINTS = 400  # along a chart; more would not show
_BLUE, _ORANGE, _GREY = COLOURS[0], COLOURS[1], "#b5bcc4"
_BANDS = ("#4e79a7", "#f2a65a", "#76b7b2", "#e1787a", "#b695c0", "#8cc07a", "#edd16b", "#9c755f")
_MOST_LABELLED = 20  # classes


def progress(history: Columns, others: Sequence[Columns] = ()) -> tuple[Inline, Inline]:
    """The champion's fitness and its size, by evaluations."""
    key = [(_BLUE, "the best run"), (_GREY, "the other runs")] if others else []
    fitness = Inline("The best fitness so far, by evaluations", key)
    size = Inline("The size of the best network so far, by evaluations", key)
    for picture, column in ((fitness, "fitness"), (size, "size")):
        with _chart(picture, "evaluations", column) as axes:
            for other in others:
                _curve(axes, other, column, _GREY)
            _curve(axes, history, column, _BLUE)
            axes.set_xlim(left=0)
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
            if column == "size":
                axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
                axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
            else:
                ignore_rounding(axes)
    return fitness, size


def learning(history: Columns, others: Sequence[Columns], baselines: Mapping[str, float]) -> Inline:
    """A controller's fitness, by the steps that it has cost."""
    key = [(_BLUE, "the best network"), *[(_GREY, "those of the other runs")] * bool(others)]
    picture = Inline("The best fitness so far, by steps", key + [(_ORANGE, n) for n in baselines])
    with _chart(picture, "steps", "return", _BROAD) as axes:
        for other in others:
            _curve(axes, other, "fitness", _GREY, "steps")
        _curve(axes, history, "fitness", _BLUE, "steps")
        for score in plottable(np.array([*baselines.values()], float)):
            axes.plot([0, history["steps"][-1]], [score] * 2, "--", color=_ORANGE, lw=1)
        axes.set_xlim(left=0)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    return picture


def front(points: Sequence[TradeOff]) -> Inline:
    sizes = [point.size for point in points]
    fitnesses = plottable(np.array([point.fitness for point in points]))
    picture = Inline("Fitness against size, for the networks of the front")
    with _chart(picture, "size", "fitness") as axes:
        axes.plot(sizes, fitnesses, "o-", color=_BLUE, drawstyle="steps-post", mfc="white")
        axes.plot(sizes[-1], fitnesses[-1], "o", color=_BLUE)
        ignore_rounding(axes)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return picture


def generalisation(found: ByLength) -> Inline:
    key = [(_BLUE, "strings with no mistake"), (_ORANGE, "steps that are right")]
    key.append(("#e3e8ee", "the lengths that the search saw"))
    picture = Inline(f"The share of strings that are right, by {found.measure}", key)
    with _chart(picture, found.measure, "share", _BROAD) as axes:
        axes.axvspan(0.5, found.trained + 0.5, color=key[2][0], lw=0, zorder=0)
        axes.plot(found.sizes, found.steps, ".-", color=_ORANGE, lw=1, ms=4)
        axes.plot(found.sizes, found.strings, "o-", color=_BLUE, lw=1.2, ms=3.5)
        axes.set_ylim(-0.05, 1.05)
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:.0%}"))
        if found.sizes[-1] > 100:
            axes.set(xscale="log", xlim=(0.85, 1.2 * found.sizes[-1]))
            axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
            axes.xaxis.set_minor_formatter(NullFormatter())
        else:
            axes.set_xlim(0.5, found.sizes[-1] + 0.5)
    return picture


def rule_use(history: Columns) -> Inline | None:
    uses = _under(history, "rule:")
    if not uses:
        return None
    colours = _colours(uses)
    picture = Inline("The mean uses of each rule in a tree, by generation", _key(colours, uses))
    with _chart(picture, "generation", "uses in a tree", _BROAD) as axes:
        _stack(axes, history["generation"], uses, colours)
    return picture


def probabilities(history: Columns) -> tuple[list[Inline], bool] | None:
    """The charts by scale and by symbol, and whether the probabilities never changed."""
    operators = [name.removesuffix(":scale:fine") for name in history if _is_fine(name)]
    if not operators:
        return None
    pictures, fixed = [], True
    for aspect in ("scale", "symbol"):
        shares = {operator: _under(history, f"{operator}:{aspect}:") for operator in operators}
        every = {name: values for own in shares.values() for name, values in own.items()}
        colours = _colours(every)
        fixed &= not any(np.ptp(values) for own in shares.values() for values in own.values())
        description = f"Each operator's probability of picking each {aspect}, by generation"
        pictures.append(Inline(description, _key(colours, every)))
        across = 3 if len(operators) in (3, 5) else 2
        rows = -(-len(operators) // across)
        with canvas(pictures[-1], (_SIZE[0], 0.4 + 1.5 * rows)) as figure:
            for place, (operator, own) in enumerate(shares.items()):
                axes = figure.add_subplot(rows, across, place + 1)
                _stack(axes, history["generation"], own, colours, ticks=3)
                axes.set(title=printable(operator, 16), ylim=(0, 1))
                axes.set_yticks([] if place % across else [0, 0.5, 1])
            figure.supxlabel("generation", size=9)
    return pictures, fixed


def _is_fine(column: str) -> bool:
    return column.split(":")[1:] == ["scale", "fine"] and not column.startswith("rule:")


@contextmanager
def _chart(
    picture: Inline, across: str, up: str, size: tuple[float, float] = _SIZE
) -> Iterator[Axes]:
    with canvas(picture, size) as figure:
        axes = figure.add_subplot(xlabel=across, ylabel=up)
        axes.grid(axis="y")
        yield axes


def ignore_rounding(axes: Axes) -> None:
    """A gain in the ninth digit must not fill the chart."""
    low, high = axes.get_ylim()
    if (lack := 1e-4 * max(abs(low), abs(high)) - (high - low)) > 0:
        axes.set_ylim(low - lack / 2, high + lack / 2)


def _curve(axes: Axes, history: Columns, column: str, colour: str, by: str = "evaluations") -> None:
    """Only the rows at which it changes matter, and of many close together, only the last."""
    spent, values = history[by], plottable(history[column])
    rows = np.union1d(np.flatnonzero(values[1:] != values[:-1]) + 1, [0, len(values) - 1])
    bins = spent[rows] * MOST_POINTS // max(1, spent[-1])
    rows = np.union1d(rows[np.append(bins[1:] != bins[:-1], True)], [0])
    axes.plot(spent[rows], values[rows], color=colour, lw=1.5, drawstyle="steps-post")
    axes.plot(spent[-1], values[-1], "o", color=colour, ms=4)


def _under(history: Columns, prefix: str) -> dict[str, Floats]:
    return {
        name.removeprefix(prefix): np.nan_to_num(values)
        for name, values in history.items()
        if name.startswith(prefix)
    }


def _colours(series: Columns) -> dict[str, str]:
    """For those that are largest on average, in their own order. The rest share grey."""
    used = [name for name in series if series[name].any()]
    largest = set(sorted(used, key=lambda name: -series[name].mean())[: len(_BANDS)])
    return dict(zip((name for name in used if name in largest), _BANDS, strict=False))


def _key(colours: dict[str, str], series: Columns) -> list[tuple[str, str]]:
    rest = [name for name in series if name not in colours and series[name].any()]
    others = [(_GREY, rest[0] if len(rest) == 1 else f"{len(rest):,} others")] if rest else []
    return [(colour, name) for name, colour in colours.items()] + others


def _stack(
    axes: Axes, generations: Floats, series: Columns, colours: dict[str, str], ticks: int = 8
) -> None:
    """Bands, one on another. In a long run, each step is the mean of several generations."""
    starts = np.arange(0, len(generations), -(-len(generations) // MOST_POINTS))
    counts = np.diff(starts, append=len(generations))
    edges = np.append(generations[starts], generations[-1] + 1) - 0.5
    bands = {colour: series[name] for name, colour in colours.items() if name in series}
    if rest := [values for name, values in series.items() if name not in colours]:
        bands[_GREY] = np.sum(rest, axis=0)
    floor = np.zeros(len(edges))
    for colour, values in bands.items():
        means = np.add.reduceat(values, starts) / counts
        top = floor + np.append(means, means[-1])
        axes.fill_between(edges, floor, top, step="post", color=colour, lw=0)
        floor = top
    axes.set(xlim=(edges[0], edges[-1]), ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(ticks, integer=True, min_n_ticks=1))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))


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
    # In the target's own figures: a price of 1200000 is not 1.2 with a 1e6 in the corner.
    axes.ticklabel_format(scilimits=(-5, 10))
    axes.locator_params(nbins=5)
    if max(map(len, axes.xaxis.get_major_formatter().format_ticks([*axes.get_xticks()]))) > 7:
        axes.tick_params("x", labelrotation=90)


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
