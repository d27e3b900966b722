"""An array of recordings with one answer each, for a caller who does their own testing."""

from collections.abc import Sequence

import numpy as np

from ngage.data import splitting
from ngage.data.one_hot import fit_scale, one_hot
from ngage.engine.rollouts import KNOWN
from ngage.network import Floats
from ngage.network.scaling import Scaling
from ngage.network.table_encoding import Column, SeriesJob
from ngage.tasks.series.task import SeriesTask
from ngage.tasks.series.timeline import Timeline


def recordings_task(
    recordings: Floats, answers: Floats, targets: Sequence[Column], seed: int
) -> SeriesTask:
    """(recordings, steps, channels), and a number or the place of a class for each target."""
    (count, steps, channels), classes = recordings.shape, bool(targets[0].categories)
    parts = splitting.Strata.of(targets, answers, np.arange(count)).part(
        seed, np.zeros(count, bool)
    )
    rows, wanted = recordings[parts.order].reshape(-1, channels), one_hot(answers, targets)
    outputs = None if classes else fit_scale(answers, targets)
    scaling = Scaling(fit_scale(rows, [Column("")] * channels), outputs)
    wanted = (outputs.standardise(wanted) if outputs else wanted)[parts.order].repeat(steps, axis=0)
    firsts = np.arange(len(rows)) // steps * steps
    line = Timeline(scaling.inward(rows), wanted, np.full(channels, KNOWN), firsts, whole=True)
    ends = parts.training * steps, parts.validation * steps
    task = SeriesTask("arrays", line, SeriesJob(whole=True), ends, classes=classes)
    task.extras = scaling.to_extras()
    return task
