"""The paper's BPTT on an SRN, on one core: ngage beside JAX.

python benchmarks/bptt.py [--hidden 2 8 16] [--seconds 1]
"""

from timing import beside_jax, options, pin_to_one_core

JAX_BATCHES = (16, 64, 256)


def prepare_ngage(hidden, task):
    """Only steps of training count, though ngage also scores each learner after every episode."""
    import ngage

    [network] = ngage.sample("srn", task, seed=0, set={"units": hidden})
    settings = {"optimizer": "bptt", "sgd": True, "no_restarts": True, "no_stop": True}

    def advance():
        result = ngage.train(network, task, seed=0, generations=4_000 // hidden, **settings)
        return result.evaluations * task.examples.length

    return advance


def contenders(hidden):
    from cfl.stream import ZerosOnesOneHot
    from peers import bptt_jax

    task = ZerosOnesOneHot()
    jax = {
        f"{runs} at once{', unrolled' * unroll}": bptt_jax.prepare(
            hidden, runs, unroll, task.examples
        )
        for runs in JAX_BATCHES
        for unroll in (False, True)
    }
    return prepare_ngage(hidden, task), jax, {}


if __name__ == "__main__":
    pin_to_one_core()
    beside_jax(contenders, options(__doc__, hidden=[2, 8, 16]))
