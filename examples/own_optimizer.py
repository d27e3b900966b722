"""An optimiser of your own. On the command line: --optimizer own_optimizer.py:Climber"""

import numpy as np

import ngage


class Climber:
    def init(self, weights, rng):
        return {"best": weights, "score": np.array(-np.inf)}

    def ask(self, state, rng):
        return state["best"] + rng.normal(0, 1, (32, len(state["best"])))

    def tell(self, state, population, scores):
        top = scores.argmax()
        if scores[top] < state["score"]:
            return state
        return {"best": population[top], "score": scores[top]}


if __name__ == "__main__":
    result = ngage.evolve("layered", "parity3", optimizer=Climber(), seed=1)
    print(f"{result.network.topology}: {result.assessment.summary}")
    assert result.solved
