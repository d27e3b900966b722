"""The tables of docs/results/control.md: `policy`, at default options, on seeds from 1.

python benchmarks/control.py PART [--seeds N] [--tasks NAME ...]
python benchmarks/control.py peers --tune    tries each of the peers' settings on other seeds

It needs `pip install ".[bench]"`, and for `gymnasium` also "gymnasium[box2d,mujoco]".
"""

import argparse
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import mean, median

from figures import verdict
from timing import pin_to_one_core, spread

POLES = {"double-pole": 290, "double-pole-blind": 620, "double-pole-gruau": 1_150}
# The original, and the settings of evosax and of neat-python that did best under --tune.
TWINS = {
    "cartpole": ("CartPole-v1", "CMA-ES, linear", "small"),
    "pendulum": ("Pendulum-v1", "CMA-ES, 8 units", "small"),
    "acrobot": ("Acrobot-v1", "CMA-ES, linear", "small"),
    "mountain-car": ("MountainCar-v0", "CMA-ES, linear", "small"),
    "mountain-car-continuous": ("MountainCarContinuous-v0", "CMA-ES, 8 units", "small"),
}
ENVIRONMENTS = {
    "Pendulum-v1": -200,
    "MountainCarContinuous-v0": 90,
    "Acrobot-v1": -100,
    "CartPole, no velocities": 475,
    "LunarLander-v3": 200,
    "LunarLanderContinuous-v3": 200,
    "Swimmer-v5": 340,
}
CAP = 10  # seconds, for a peer


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def without_velocities():
    import gymnasium

    env, space = gymnasium.make("CartPole-v1"), gymnasium.spaces.Box(-4.8, 4.8, (2,))
    return gymnasium.wrappers.TransformObservation(env, lambda seen: seen[::2], space)


def evolve(task, seed, grammar="policy", **options):
    import ngage

    return ngage.evolve(grammar, task, seed=seed, **options)


def each_on_a_core(task, seeds, **options):
    with ProcessPoolExecutor() as pool:
        return list(pool.map(partial(evolve, task, workers=1, **options), seeds))


def poles(names, seeds):
    for name in names or POLES:
        for grammar in ("policy", "recurrent"):
            runs = each_on_a_core(name, seeds(50), grammar=grammar)
            counts = [run.evaluations for run in runs]
            solved = f"{sum(run.solved for run in runs)} of {len(runs)}"
            goal = f"{POLES[name]:,}" + " **missed**" * (mean(counts) > POLES[name])
            cells = f"{mean(counts):,.0f}", spread(counts), goal * (grammar == "policy")
            row(f"`{name}`", f"`{grammar}`", solved, *cells)


def swing_up(_, seeds):
    runs = each_on_a_core("swing-up", seeds(20), time=30)
    returns = spread([run.assessment.held_out for run in runs])
    random = median(run.assessment.baselines["random actions"] for run in runs)
    row(returns, spread([len(run.network.topology.connections) for run in runs]), f"{random:.0f}")


def timed(run, seeds, cap):
    """Seconds for each seed, and the successes. A failure counts as the cap."""
    seconds = []
    for seed in seeds:
        started = time.perf_counter()
        solved = run(seed, cap)
        seconds.append(min(cap, time.perf_counter() - started) if solved else cap)
    return seconds, sum(each < cap for each in seconds)


def twins(names, seeds):
    import ngage
    from ngage.tasks import find_task

    for name in names or TWINS:
        evolve(name, 0, generations=1)  # start-up
        goal, seconds, returns = find_task(name).goal, [], []
        for seed in seeds(20):
            started = time.perf_counter()
            network = evolve(name, seed).network
            seconds.append(time.perf_counter() - started)
            tested = ngage.assess(network, f"gym:{TWINS[name][0]}")
            returns.append(tested.held_out)
        passed = f"{sum(each >= goal for each in returns)} of {len(returns)}"
        random = f"{tested.baselines['random actions']:,.0f}"
        row(f"`{name}`", f"{goal:g}", passed, spread(returns), random, spread(seconds))


def peers(names, seeds, tune=False):
    pin_to_one_core()
    from ngage.tasks import find_task
    from peers import control_jax, neat_python

    def ours(name, seed, cap):
        return evolve(name, seed, workers=1, time=cap).solved

    def neat(task, variant, seed, cap):
        return neat_python.prepare(task, variant, seed)(cap)[0]

    for name in names or TWINS:
        (original, ours_jax, ours_neat), goal = TWINS[name], find_task(name).goal
        real, chosen = find_task(f"gym:{original}"), seeds(5)
        real.goal, chosen = goal, [seed + 1_000 for seed in chosen] if tune else chosen
        runs, started = {"ngage": partial(ours, name)}, time.perf_counter()
        for variant in control_jax.VARIANTS if tune else [ours_jax]:
            runs[f"evosax, {variant}"] = control_jax.prepare(original, variant, goal)
        compiling = f"{time.perf_counter() - started:.1f}"
        for variant in ("small", "pole example") if tune else [ours_neat]:
            runs[f"neat-python, {variant}"] = partial(neat, real, variant)
        ours(name, 0, 0.1)  # start-up
        found = {label: timed(run, chosen, CAP) for label, run in runs.items()}
        for label, (seconds, solved) in found.items():
            lead = verdict(mean(seconds) / mean(found["ngage"][0]), 10)
            lead = ("", "") if label == "ngage" else lead
            cells = f"{solved} of {len(chosen)}", f"{mean(seconds):.2f}"
            row(f"`{name}`", label, *cells, compiling * label.startswith("evosax"), *lead)


def gymnasium(names, seeds):
    for name in names or ENVIRONMENTS:
        task, swimming = without_velocities if "," in name else f"gym:{name}", "Swimmer" in name
        runs = each_on_a_core(task, seeds(3 if swimming else 10), steps=(1 + swimming) * 10**6)
        returns = [run.assessment.held_out for run in runs]
        passed = f"{sum(each >= ENVIRONMENTS[name] for each in returns)} of {len(runs)}"
        random = median(run.assessment.baselines["random actions"] for run in runs)
        steps = spread([run.steps for run in runs], 1e3)
        row(name, ENVIRONMENTS[name], passed, spread(returns), f"{random:,.0f}", steps)


def workers(names, seeds):
    for name in names or ("Pendulum-v1", "LunarLander-v3"):
        run = partial(evolve, f"gym:{name}", steps=500_000, no_stop=True)
        one, two = zip(
            *([run(s, workers=n).seconds for n in (1, 2)] for s in seeds(3)), strict=True
        )
        row(name, spread(one), spread(two), *verdict(sum(one) / sum(two), 1.7))


def main():
    parts = {part.__name__: part for part in (poles, swing_up, twins, peers, gymnasium, workers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--tasks", nargs="+")
    parser.add_argument("--tune", action="store_true")
    given = parser.parse_args()
    part = partial(peers, tune=True) if given.tune else parts[given.part]
    part(given.tasks, lambda usual: range(1, 1 + (given.seeds or usual)))


if __name__ == "__main__":
    main()
