"""Steps a second in the world `pendulum`, on one core, beside JAX by hand and gymnax.

python benchmarks/rollouts.py [--networks mlp:8 srn:8] [--avx2]
"""

from timing import beside_jax, with_hidden

NETWORKS = {"mlp:8": 3, "mlp:32": 3, "srn:8": 3}
VECTORS = 128


def contenders(kind, hidden):
    import numpy as np

    from ngage.tasks import TaskOptions, find_task
    from peers import control_jax as peer

    recurrent, task = kind == "srn", find_task("pendulum", TaskOptions(episodes=peer.EPISODES))
    network = with_hidden(*("srn", "units") if recurrent else ("backprop", "widest"), hidden, task)
    population = np.random.default_rng(0).normal(size=(VECTORS, len(network.weights)))
    evaluate, stream = task.evaluator(network.topology, VECTORS), np.ones(1, np.uint64)
    variants = {
        f"{vectors} at once{', stacked' * stacked}": peer.by_hand(
            hidden, recurrent, vectors, stacked
        )
        for vectors in (16, 64, 256)
        for stacked in (False, True)
    }
    others = {"gymnax": peer.through_gymnax(hidden, recurrent, VECTORS)}
    return lambda: evaluate(population, stream).steps, variants, others


if __name__ == "__main__":
    beside_jax(__doc__, contenders, NETWORKS, {"gymnax": 10})
