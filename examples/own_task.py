"""A task of your own: steer a boat to a buoy against a current, seeing only the distance.

From the command line: ngage evolve srn --task examples/own_task.py:Mooring
"""

import ngage


class Mooring:
    inputs = outputs = 1
    activation = "tanh"
    goal = -0.01

    def score(self, network):
        """Minus the mean distance from the buoy in the second half of each voyage."""
        distances = []
        for current in (-0.4, 0.1, 0.5):
            network.reset()
            position = 1.0
            for step in range(20):
                [thrust] = network.step([position])
                position += 0.5 * (thrust + current)
                if step >= 10:
                    distances.append(abs(position))
        return -sum(distances) / len(distances)


if __name__ == "__main__":
    result = ngage.evolve("srn", task=Mooring(), seed=1)
    print(f"{result.ending}: {result.network.topology}; {result.assessment.summary}")
    assert result.solved
    assert Mooring().score(result.network) >= Mooring.goal
