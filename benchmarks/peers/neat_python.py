"""neat-python on ngage's tasks. Each task judges its networks by the rule that it has for ours."""

import configparser
import tempfile
import time
from pathlib import Path

import gymnasium
import neat
import numpy as np

from cfl.tasks.stream import LENGTHS, payoffs, write_strings


def _gene(name, mean, spread, power, rate, replace):
    values = {"init_mean": mean, "init_stdev": spread, "init_type": "gaussian"}
    values |= {"mutate_power": power, "mutate_rate": rate, "replace_rate": replace}
    values |= {"min_value": -30, "max_value": 30}
    return {f"{name}_{key}": value for key, value in values.items()}


# The values of its XOR example.
_SECTIONS = {
    "NEAT": {
        "fitness_criterion": "max",
        "fitness_threshold": "inf",
        "pop_size": 150,
        "reset_on_extinction": True,
        "no_fitness_termination": False,
    },
    "DefaultGenome": {
        "num_inputs": None,
        "num_outputs": None,
        "num_hidden": 0,
        "feed_forward": True,
        "initial_connection": "full_direct",
        "activation_default": "sigmoid",
        "activation_options": "sigmoid",
        "activation_mutate_rate": 0,
        "aggregation_default": "sum",
        "aggregation_options": "sum",
        "aggregation_mutate_rate": 0,
        "compatibility_disjoint_coefficient": 1,
        "compatibility_weight_coefficient": 0.5,
        "conn_add_prob": 0.5,
        "conn_delete_prob": 0.5,
        "node_add_prob": 0.2,
        "node_delete_prob": 0.2,
        "single_structural_mutation": False,
        "structural_mutation_surer": "default",
        "enabled_default": True,
        "enabled_mutate_rate": 0.01,
        "enabled_rate_to_true_add": 0,
        "enabled_rate_to_false_add": 0,
        **_gene("bias", 0, 1, 0.5, 0.7, 0.1),
        **_gene("weight", 0, 1, 0.5, 0.8, 0.1),
        **_gene("response", 1, 0, 0, 0, 0),
    },
    "DefaultSpeciesSet": {"compatibility_threshold": 3},
    "DefaultStagnation": {
        "species_fitness_func": "max",
        "max_stagnation": 20,
        "species_elitism": 2,
    },
    "DefaultReproduction": {"elitism": 2, "survival_threshold": 0.2, "min_species_size": 2},
}
_GROWING = {"conn_delete_prob": 0.1, "node_delete_prob": 0.05}
_GENTLE = {"weight_mutate_rate": 0.3, "bias_mutate_rate": 0.3}
_GENTLE |= {"weight_replace_rate": 0.02, "bias_replace_rate": 0.02}
# Genomes share no hidden node at first, so under its usual threshold each is a species of its own.
_HIDDEN = _GROWING | {"compatibility_threshold": 4}
VARIANTS = {
    "xor example": {},
    "pole example": {
        "pop_size": 250,
        "num_hidden": 1,
        "initial_connection": "partial_direct 0.5",
        "compatibility_weight_coefficient": 0.6,
        "conn_add_prob": 0.2,
        "conn_delete_prob": 0.2,
        "min_species_size": 1,
    },
    "small": {"pop_size": 50},
    "growing": _GROWING,
    "2 hidden": _HIDDEN | {"num_hidden": 2},
    "8 hidden": _HIDDEN | {"num_hidden": 8},
    "4 hidden, gentle": _HIDDEN | _GENTLE | {"num_hidden": 4},
    "8 hidden, gentle": _HIDDEN | _GENTLE | {"num_hidden": 8},
}


def _configure(task, changes):
    changes = changes | {"num_inputs": task.inputs, "num_outputs": task.outputs}
    parser = configparser.ConfigParser()
    for section, values in _SECTIONS.items():
        parser[section] = {key: changes.get(key, value) for key, value in values.items()}
    kinds = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "config")
        with path.open("w") as file:
            parser.write(file)
        return neat.Config(*kinds, neat.DefaultStagnation, str(path))


class _AsOurs:
    """Gives one of its networks the `run` by which a task scores ours."""

    def __init__(self, network):
        self.network = network

    def run(self, inputs, resets=()):
        outputs = []
        for sequence in np.split(inputs, resets):
            self.network.reset()
            outputs += map(self.network.activate, sequence.tolist())
        return np.array(outputs)


# Each of these gives the fitness of every network, and whether one of them solves the task.


def _parity(task, networks, rng):
    rows, targets = task.rows.inputs.tolist(), task.rows.targets
    outputs = np.array([[network.activate(row) for row in rows] for network in networks])
    solved = ((outputs > 0.5) == targets).all(axis=(1, 2)).any()
    return 1 - ((outputs - targets) ** 2).mean(axis=(1, 2)), solved


def _stream(task, networks, rng):
    strings = write_strings(task.inputs, rng.permutation([*LENGTHS] * task.rounds))
    runners = [_AsOurs(network) for network in networks]
    fitness = np.array([payoffs(runner, strings).mean() for runner in runners])
    return fitness, fitness.max() == 1 and task.solved(task.score(runners[fitness.argmax()]))


def _control(task, networks, rng):
    """One episode each in Gymnasium. The best then plays 10, and if they reach the goal, 100."""
    env = gymnasium.make(task.name.removeprefix("gym:"))
    space = env.action_space
    reach = np.minimum(env.observation_space.high, 1)  # or the car's speed would hardly count

    def play(network):
        (seen, _), total, ends = env.reset(seed=int(rng.integers(2**31))), 0, ()
        while not any(ends):
            outputs = network.activate((seen / reach).tolist())
            action = (
                np.argmax(outputs) if hasattr(space, "n") else (2 * outputs[0] - 1) * space.high
            )
            seen, reward, *ends, _ = env.step(action)
            total += reward
        return total

    fitness = np.array(list(map(play, networks)))
    best = networks[fitness.argmax()]
    checks = (np.mean([play(best) for _ in range(count)]) >= task.goal for count in (10, 100))
    return fitness, fitness.max() >= task.goal and all(checks)


def prepare(task, variant, seed):
    """Gives a function that runs for at most so many seconds: (solved, evaluations)."""
    recurrent = task.name == "0n1n"
    evaluate = _stream if recurrent else _control if task.name.startswith("gym:") else _parity
    kind = neat.nn.RecurrentNetwork if recurrent else neat.nn.FeedForwardNetwork
    config = _configure(task, VARIANTS[variant] | {"feed_forward": not recurrent})

    def run(cap):
        deadline, rng = time.perf_counter() + cap, np.random.default_rng(seed)
        population, solved, evaluations = neat.Population(config, seed=seed), False, 0

        def generation(genomes, _):
            nonlocal solved, evaluations
            fitness, solved = evaluate(task, [kind.create(g, config) for _, g in genomes], rng)
            evaluations += len(genomes)
            for (_, genome), value in zip(genomes, fitness.tolist(), strict=True):
                genome.fitness = value
            if solved or time.perf_counter() > deadline:
                config.fitness_threshold = -np.inf  # ends the run before it breeds again

        while config.fitness_threshold > 0:
            try:
                population.run(generation)
            except RuntimeError:  # too many species to breed: it may start again
                population = neat.Population(config)
        return bool(solved), evaluations

    return run
