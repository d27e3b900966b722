"""Gradient descent on one core: ngage beside JAX.

`srn` is the paper's BPTT, with many runs at once. `mlp` is one run of plain backpropagation, as a
table gets it: Adam, minibatches of 64 rows, ten inputs and one hidden layer. `mlps` is the same
with many runs at once. Only steps of training count, though ngage also scores each individual
after every generation.

python benchmarks/bptt.py [--networks srn:2 mlp:8] [--seconds 0.15] [--avx2]
"""

from unittest import mock

from timing import beside_jax, with_hidden

NETWORKS = dict.fromkeys(["srn:2", "srn:8", "srn:16", "mlp:8", "mlp:32", "mlps:8", "mlps:32"], 2)
INPUTS, TRAINING, VALIDATION, ROWS = 10, 2_000, 2_500, 3_000


def prepare_ngage(network, task, interval=None, **settings):
    import ngage
    from ngage import defaults

    examples = task.examples
    settings |= {"optimizer": "bptt", "no_restarts": True, "no_stop": True}
    table = defaults.TABLE + [(set(), {"interval": interval})] * bool(interval)

    def advance():
        with mock.patch.object(defaults, "TABLE", table):
            result = ngage.train(network, task, seed=0, fresh=True, **settings)
        return result.evaluations * examples.episodes * examples.length

    return advance


def through_time(hidden):
    from cfl.tasks.stream import ZerosOnesOneHot
    from peers import bptt_jax

    task = ZerosOnesOneHot()
    jax = {
        f"{runs} at once{', unrolled' * unroll}": bptt_jax.prepare(
            hidden, runs, unroll, task.examples
        )
        for runs in (16, 64, 256)
        for unroll in (False, True)
    }
    network = with_hidden("srn", "units", hidden, task)
    return prepare_ngage(network, task, sgd=True, generations=1_600 // hidden), jax, {}


def feed_forward(hidden, many):
    import numpy as np

    from ngage.tasks.rows import Rows
    from ngage.tasks.supervised import Supervised
    from peers import backprop_jax

    inputs = np.random.default_rng(0).normal(size=(ROWS, INPUTS))
    rows = Rows(inputs, np.sin(inputs[:, :1]) * inputs[:, 1:2])
    task = Supervised("waves", rows, training=TRAINING, validation=VALIDATION)
    task.for_refit = lambda: None  # further training, which the peer lacks and no count includes
    jax = {
        f"{runs} at once": backprop_jax.prepare(hidden, runs, task.examples)
        for runs in ((4, 16, 64) if many else (1,))
    }
    network = with_hidden("backprop", "widest", hidden, task)
    if not many:
        return prepare_ngage(network, task, population=1, generations=2_000), jax, {}
    # An individual then has one lane, so its minibatch is the steps between its updates.
    settings = {"population": 16, "generations": 200}
    return prepare_ngage(network, task, backprop_jax.MINIBATCH, **settings), jax, {}


def contenders(kind, hidden):
    return through_time(hidden) if kind == "srn" else feed_forward(hidden, many=kind == "mlps")


if __name__ == "__main__":
    beside_jax(__doc__, contenders, NETWORKS)
