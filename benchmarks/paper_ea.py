"""The whole EA of Bodén et al. on an SRN, on one core: ngage beside JAX, numpy and DEAP.

python benchmarks/paper_ea.py [--hidden 2 16 64] [--seconds 1]
"""

from peers.paper import ELITE, POPULATION, SIGMA
from timing import beside_jax, options, pin_to_one_core

JAX_BATCHES = (1, 4, 16, 64)


def prepare_ngage(hidden):
    """Through the public call, so that start-up and the float64 checks are paid for too."""
    import ngage

    [network] = ngage.sample("srn", seed=0, set={"units": hidden})
    paper = {"population": POPULATION, "elite": ELITE, "sigma": SIGMA, "no_restarts": True}
    generations = max(100, 20_000 // hidden**2)

    def advance():
        result = ngage.train(
            network, seed=0, fresh=True, no_stop=True, generations=generations, **paper
        )
        return result.steps

    return advance


def contenders(hidden):
    from peers import paper_ea_deap, paper_ea_jax, paper_ea_numpy

    batches = [runs for runs in JAX_BATCHES if runs * hidden <= 256]
    jax = {f"{runs} at once": paper_ea_jax.prepare(hidden, runs) for runs in batches}
    others = {"numpy": paper_ea_numpy.prepare(hidden), "DEAP": paper_ea_deap.prepare(hidden)}
    return prepare_ngage(hidden), jax, others


if __name__ == "__main__":
    pin_to_one_core()
    beside_jax(contenders, options(__doc__, hidden=[2, 16, 64]))
