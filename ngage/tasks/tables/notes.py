"""What a run says about the job that a table sets."""

from collections.abc import Iterator

import numpy as np

from ngage.data.preparation import Prepared
from ngage.data.sheet import Sheet, mention
from ngage.errors import counted, listing
from ngage.network import Floats, Integers
from ngage.network.table_encoding import Column

_SHOWN = 8  # categories of one column
_MOST_TRIED, _FEWEST_TRIED = 2_000, 10  # rows on which a column is tried alone
_TELLING = 0.02  # of a constant's error: a column that leaves less gives the target away


def describe(sheet: Sheet, prepared: Prepared) -> Iterator[str]:
    encoding, parts = prepared.encoding, prepared.parts
    training, validation, held = np.split(parts.order, [parts.training, parts.validation])
    inputs = [_named(c) + " one row earlier" * (c in encoding.earlier) for c in encoding.columns]
    jobs = " and ".join(map(_job, encoding.targets))
    yield f"{jobs + ', from' if jobs else 'a map of'} {', '.join(inputs)}"
    time = " and ".join(f"'{column.name}'" for column in encoding.time or ())
    ordered = f", in order of time by {time}" if time else ", in the file's order"
    sizes = f"{len(training):,} for training, {len(validation):,} for validation"
    yield f"rows{ordered if encoding.sequence else ''}: {sizes}, {len(held):,} held out"
    if job := encoding.series:
        if job.group:
            _, _, unseen = np.split(parts.groups, parts[1:3])
            total = counted(len(np.unique(parts.groups)), "recording")
            yield f"{total}, of which {len(np.unique(unseen)):,} held out"
        if job.late:
            held_at = f"a forecast holds {listing(job.late, _SHOWN)} at the last value before it"
            yield f"{held_at}; if a column's future is known, say so with --known"
        if job.season > 1:
            yield f"it repeats itself best after {job.season:,} rows, which is taken for its season"
    for target, answers in zip(encoding.targets, prepared.targets.T, strict=True):
        for place, label in enumerate(target.categories or ()):
            rows = sheet.rows[answers == place]
            where = mention(rows)
            if len(rows) and place not in answers[training]:
                yield f"no training row has the class '{label}' of {where}: it is only scored"
            elif len(rows) == 1:
                yield f"the class '{label}' is only in {where}: it is learned, not scored"
        learned = training[~np.isnan(answers[training])][:_MOST_TRIED]
        tried = validation[~np.isnan(answers[validation])][:_MOST_TRIED]
        if len(tried) < _FEWEST_TRIED or len(encoding.columns) == 1:
            continue
        for column, values in zip(encoding.present, prepared.inputs.T, strict=False):
            if _gives_away(values, answers, target, learned, tried):
                advice = "if it will not be known when you predict, --exclude it"
                yield f"'{column.name}' alone gives '{target.name}' away; {advice}"


def _gives_away(x: Floats, y: Floats, target: Column, old: Integers, new: Integers) -> bool:
    """Whether the rows with the nearest values of one column predict new rows almost perfectly."""
    x, y, new_x, new_y = x[old], y[old], x[new], y[new]
    # A value that is missing for one class alone tells as much as any.
    below = np.nan_to_num(x).min() - np.ptp(np.nan_to_num(x)) - 1
    x, new_x = np.nan_to_num(x, nan=below), np.nan_to_num(new_x, nan=below)
    levels, level, counts = np.unique(x, return_inverse=True, return_counts=True)
    if not target.categories:
        error = ((np.interp(new_x, levels, np.bincount(level, y) / counts) - new_y) ** 2).mean()
        return bool(error < _TELLING * new_y.var())
    votes = np.zeros((len(levels), target.width))
    np.add.at(votes, (level, y.astype(int)), 1)
    nearest = np.interp(new_x, levels, np.arange(len(levels))).round().astype(int)
    wrong = np.count_nonzero(votes.argmax(axis=1)[nearest] != new_y)
    return bool(wrong < 2 * _TELLING * (len(new_y) - np.bincount(new_y.astype(int)).max()))


def _job(target: Column) -> str:
    if target.categories:
        return f"classification of '{target.name}' into {listing(target.categories, _SHOWN)}"
    return f"regression of '{target.name}'"


def _named(column: Column) -> str:
    labels = [label or "missing" for label in column.categories or ()]
    return f"{column.name} (one-hot: {listing(labels, _SHOWN)})" if labels else column.name
