"""What a task gives an optimiser that learns from examples."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Examples(NamedTuple):
    """Rows of inputs and targets. An episode runs `length` of them, from the initial state."""

    inputs: NDArray[np.float32]  # (rows, inputs)
    targets: NDArray[np.float32]  # (rows, outputs); NaN where a step has none
    starts: NDArray[np.int64]  # the rows at which an episode may begin
    length: int
    episodes: int  # that each weight vector is shown in a generation
    logits: bool = False  # the loss is the cross-entropy of a softmax, not half the squared error
    decay: float = 0.0  # the loss has this times half of each connection's squared weight
