"""A saved network's answers for a series: a step ahead at each row, or a forecast past its end."""

from typing import NamedTuple

import numpy as np

from ngage.data.answers import table_outputs
from ngage.data.encoding import encode_inputs, encode_targets, with_previous
from ngage.data.future_times import times_after
from ngage.data.groups import recording_rows
from ngage.data.one_hot import complete
from ngage.data.sheet import Sheet
from ngage.engine.rollouts import FARTHEST, Rollouts, roll_out
from ngage.errors import counted, listing
from ngage.network import Floats, Integers, Network
from ngage.network.scaling import Scale
from ngage.network.table_encoding import TableEncoding
from ngage.tasks.series.intervals import Intervals
from ngage.tasks.series.timeline import sources_of, standardised


class Forecast(NamedTuple):
    outputs: Floats  # (the steps of each recording in turn, targets)
    reaches: Floats | None  # of the interval, either way
    times: list[str]
    origins: Integers  # for each step, the last row of its recording that has a target


def outputs_by_row(
    network: Network, encoding: TableEncoding, values: Floats, firsts: Integers
) -> Floats:
    """Where a target is missing, it goes on from its own prediction. A runaway is infinite."""
    if not encoding.series:
        return table_outputs(network, encoding, values)
    scaling = network.scaling
    assert scaling
    rows, inputs = np.arange(len(values)), standardised(encoding, scaling, values)
    plan = Rollouts(inputs, sources_of(encoding), firsts, rows, np.ones_like(rows))
    outputs = roll_out(network.topology, network.weights[np.newaxis], plan)[0]
    if encoding.previous:
        fed = np.isnan(inputs[1:]).any(axis=1) & (firsts[1:] == firsts[:-1])
        outputs[1:][fed & (abs(outputs[:-1]) >= FARTHEST).any(axis=1)] = np.inf
    mean, spread = scaling.outputs or Scale.identity(outputs.shape[1])
    return np.asarray(outputs * spread + mean)


def forecast(network: Network, encoding: TableEncoding, sheet: Sheet, horizon: int) -> Forecast:
    """From the last row of each recording that has its targets. The sheet is in order."""
    values, answers = encode_inputs(sheet, encoding), encode_targets(sheet, encoding.targets)
    late = np.array([one in encoding.earlier for one in encoding.present], bool)
    known = [one.name for one in encoding.present if one not in encoding.earlier]
    intervals = Intervals.stored(network.extras, len(encoding.targets))
    outputs, reaches, times, origins = [], [], [], []
    for rows in recording_rows(sheet, encoding.group):
        given = rows.start + np.flatnonzero(complete(answers[rows.start : rows.stop]))
        if not len(given):
            row = sheet.rows[rows.start]
            raise sheet.error(f"the series at row {row} has no target to forecast from")
        end = int(given[-1]) + 1
        if known and end + horizon > rows.stop:
            raise sheet.error(
                f"a forecast needs {listing(known, 5)} for {counted(horizon, 'row')} after the "
                f"last target, in row {sheet.rows[end - 1]}; add them, with NA as the target"
            )
        taken = np.arange(rows.start, end + horizon)
        past = taken.clip(None, end - 1)
        inputs = np.where(late, values[past], values[taken.clip(None, rows.stop - 1)])
        targets = np.where(taken[:, np.newaxis] < end, answers[past], np.nan)
        firsts = np.zeros(len(taken), np.int64)
        own = with_previous(inputs, targets, encoding, firsts)
        outputs.append(outputs_by_row(network, encoding, own, firsts)[-horizon:])
        reaches += [intervals.after(targets[:-horizon], horizon)] if intervals else []
        times.append(times_after(sheet, encoding, range(rows.start, end), horizon))
        origins.append(end - 1)
    return Forecast(
        np.concatenate(outputs),
        np.concatenate(reaches) if reaches else None,
        [time for each in times for time in each] if all(times) else [],
        np.repeat(origins, horizon),
    )
