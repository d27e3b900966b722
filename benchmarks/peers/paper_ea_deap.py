"""The paper's EA on an SRN as DEAP is commonly used: lists, and a fitness in plain Python."""

import math
import random
from operator import mul

from deap import base, creator, tools

from peers.paper import ELITE, LENGTHS, POPULATION, SIGMA, STEPS, weight_count

creator.create("Fitness", base.Fitness, weights=(1.0,))
creator.create("Individual", list, fitness=creator.Fitness)


def fitness(weights, hidden):
    width = hidden + 2  # the past of each unit, the input, and the bias
    units = [weights[unit * width : (unit + 1) * width] for unit in range(hidden)]
    to_output, state, earned = weights[hidden * width :], [0.5] * hidden, 0.0
    for n in random.sample(LENGTHS, len(LENGTHS)):
        for step in range(2 * n):
            sources = [*state, step >= n, 1.0]
            state = [
                0.5 + 0.5 * math.tanh(0.5 * sum(map(mul, unit, sources, strict=False)))
                for unit in units
            ]
            if step >= n:
                says_one = sum(map(mul, to_output, state, strict=False)) + to_output[-1] > 0
                earned += (says_one == (step < 2 * n - 1)) / n
    return (earned / len(LENGTHS),)


def prepare(hidden):
    random.seed(0)
    population = [
        creator.Individual(random.uniform(-1, 1) for _ in range(weight_count(hidden)))
        for _ in range(POPULATION)
    ]

    def advance():
        for individual in population:
            individual.fitness.values = fitness(individual, hidden)
        random.shuffle(population)
        elite = tools.selBest(population, ELITE)
        parents = random.choices(elite, range(ELITE, 0, -1), k=POPULATION - ELITE)
        children = [tools.mutGaussian(creator.Individual(p), 0, SIGMA, 1)[0] for p in parents]
        population[:] = elite + children
        return POPULATION * STEPS

    return advance
