"""Arrays of numbers as a task, for a caller who does their own testing: nothing is held out."""

from collections.abc import Sequence

import numpy as np

from ngage.data import splitting
from ngage.data.one_hot import fit_scale, one_hot
from ngage.network import Floats
from ngage.network.scaling import Scaling
from ngage.network.table_encoding import Column, Split, TableEncoding
from ngage.tasks.rows import Rows
from ngage.tasks.supervised import Supervised

FEWEST_ROWS = 3  # that leave one for validation


def array_task(
    inputs: Floats, answers: Floats, targets: Sequence[Column], names: Sequence[str], seed: int
) -> Supervised:
    """`answers` has a number or the place of a class for each target.

    If the inputs have `names`, the network finds them by those in a file.
    """
    rows, classes = len(inputs), bool(targets[0].categories)
    columns = tuple(map(Column, names or [""] * inputs.shape[1]))
    held, outputs = np.zeros(rows, bool), one_hot(answers, targets)
    parts = splitting.Strata.of(targets, answers, np.arange(rows)).part(seed, held)
    scaling = Scaling(fit_scale(inputs, columns), None if classes else fit_scale(answers, targets))
    wanted = scaling.outputs.standardise(outputs) if scaling.outputs else outputs
    task = Supervised(
        "arrays",
        Rows(scaling.inward(inputs)[parts.order], wanted[parts.order]),
        training=parts.training,
        validation=parts.validation,
        classes=classes,
    )
    task.extras = scaling.to_extras() | {"sequence": False}
    if names:
        header = (*names, *(target.name for target in targets))
        encoding = TableEncoding(header, columns, tuple(targets), False, Split(context=1))
        hashes = splitting.row_hashes(encoding, inputs, answers)
        task.extras |= splitting.recorded(encoding, seed, hashes, held).to_extras()
    return task
