"""The whole EA of Bodén et al. on an SRN, on one core: ngage beside JAX, numpy and DEAP.

python benchmarks/paper_ea.py [--hidden 2 16 64] [--seconds 1]
"""

import argparse
from statistics import median

from peers.paper import ELITE, POPULATION, SIGMA
from timing import machine, pin_to_one_core, race, spread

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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hidden", type=int, nargs="+", default=[2, 16, 64])
    parser.add_argument("--seconds", type=float, default=1, help="for each turn")
    arguments = parser.parse_args()
    pin_to_one_core()
    from peers import paper_ea_deap, paper_ea_jax, paper_ea_numpy

    print(machine(), "\n")
    print("| hidden units | contender | million steps a second | ngage's lead |")
    print("|---|---|---|---|")
    for hidden in arguments.hidden:
        batches = [runs for runs in JAX_BATCHES if runs == 1 or runs * hidden <= 256]
        jax = {f"JAX, {runs} at once": paper_ea_jax.prepare(hidden, runs) for runs in batches}
        others = {"numpy": paper_ea_numpy.prepare(hidden), "DEAP": paper_ea_deap.prepare(hidden)}
        rates = race({"ngage": prepare_ngage(hidden)} | jax | others, arguments.seconds)
        for name in ("ngage", max(jax, key=lambda name: median(rates[name])), *others):
            lead = median(rates["ngage"]) / median(rates[name])
            rate = spread(rates[name], 1e6)
            print(f"| {hidden} | {name} | {rate} | {lead:,.1f}x |", flush=True)


if __name__ == "__main__":
    main()
