"""Times the fixed-point analyser on one core, and counts what it misses against brute force.

python benchmarks/analyser.py [--networks 400] [--seed 3]
"""

import argparse
import statistics
import sys
from pathlib import Path

from timing import machine, pin_to_one_core, race, spread

ROOT = Path(__file__).parents[1]


def random_networks(grammar, units, scale, count):
    import ngage

    drawn = ngage.sample(grammar, count=count, seed=units, set={"units": units})
    return [network.with_weights(scale * network.weights) for network in drawn]


def time_it():
    import ngage

    groups = {
        "the case networks": map(ngage.Network.load, (ROOT / "tests/cases/networks").iterdir())
    }
    for units in (2, 16, 64):
        # This keeps the spectral radius of the weights near 8, enough for unstable points.
        groups[f"SRNs of {units} state neurons"] = random_networks("srn", units, 14 / units**0.5, 5)
    print("| networks | milliseconds for both inputs | fixed points | settled |\n|---|---|---|---|")
    for name, group in groups.items():
        times, systems = [], []
        for network in group:
            rates = race({name: lambda network=network: bool(ngage.analyze(network))}, 0.02)[name]
            times.append(1000 / statistics.median(rates))
            systems += ngage.analyze(network)
        points = spread([len(system.fixed_points) for system in systems])
        settled = f"{sum(system.settled for system in systems)} of {len(systems)}"
        print(f"| {name} | {spread(times)} | {points} | {settled} |", flush=True)


def check_it(count, seed):
    import numpy as np

    import ngage

    sys.path.insert(0, str(ROOT))
    from tests.dynamics.brute_force import affine_part, brute_force, multistable
    from tests.dynamics.handmade import recurrent

    rng, sizes = np.random.default_rng(seed), (1, 2, 3, 4)
    groups = {
        "multistable SRNs, weights of deviation 5, 10 or 20": [
            recurrent(*multistable(rng, sizes[i % 4], (5, 10, 20)[i % 3])) for i in range(count)
        ],
        "SCNs, weights within ±20": [
            network for size in sizes for network in random_networks("scn", size, 20, count // 8)
        ],
        "evolved SCNs": [
            ngage.evolve("scn", seed=seed, set={"units": 2}).network for seed in range(count // 8)
        ],
    }
    print("\n| networks | count | points by brute force | missed | others |\n|---|---|---|---|---|")
    for name, group in groups.items():
        total = missed = others = 0
        for network in group:
            found = np.array([point.state for point in ngage.fixed_points(network, [1])])
            expected = brute_force(*affine_part(network, 1), starts=3000)
            same = np.abs(found[:, None] - expected).max(axis=2) < 1e-6
            total += len(expected)
            missed += np.sum(~same.any(axis=0))
            others += np.sum(~same.any(axis=1))
        print(f"| {name} | {len(group)} | {total:,} | {missed} | {others} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", type=int, default=400)
    parser.add_argument("--seed", type=int, default=3, help="of the multistable SRNs")
    arguments = parser.parse_args()
    pin_to_one_core()
    print(machine(), "\n")
    time_it()
    check_it(arguments.networks, arguments.seed)


if __name__ == "__main__":
    main()
