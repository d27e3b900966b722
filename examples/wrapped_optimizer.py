"""Another library's optimiser: CMA-ES from the package `cma`.

A checkpoint holds arrays, not the library's object. So the state is what rebuilds that object:
where it started, a seed, and the scores since. Every few generations it starts again from its mean
and step sizes, which keeps the replay short.
"""

import cma
import numpy as np

import ngage

POPULATION, REPLAYED = 16, 5


class PyCma:
    def init(self, weights, rng):
        return self._anew(weights, np.ones(len(weights)), rng.integers(2**32))

    def ask(self, state, rng):
        return np.array(self._rebuilt(state).ask())

    def tell(self, state, population, scores):
        state = state | {"scores": np.vstack([state["scores"], scores])}
        if len(state["scores"]) < REPLAYED:
            return state
        strategy = self._rebuilt(state)
        return self._anew(strategy.mean, strategy.stds, state["seed"] + 1)

    def _anew(self, mean, steps, seed):
        return {"mean": mean, "steps": steps, "seed": seed, "scores": np.empty((0, POPULATION))}

    def _rebuilt(self, state):
        rng = np.random.default_rng(int(state["seed"]))
        options = {"popsize": POPULATION, "CMA_stds": state["steps"], "verbose": -9}
        options |= {"seed": np.nan, "randn": lambda *shape: rng.standard_normal(shape)}
        strategy = cma.CMAEvolutionStrategy(state["mean"], 1, options)
        for scores in state["scores"]:
            strategy.tell(strategy.ask(), -np.nan_to_num(scores, neginf=-1e9))  # it minimises
        return strategy


if __name__ == "__main__":
    options = {"seed": 1, "population": 4, "stop_when": lambda progress: progress.solved}
    result = ngage.evolve("layered", "xor", optimizer=PyCma(), **options)
    print(f"{result.network.topology}: {result.assessment.summary}")
    assert result.solved
