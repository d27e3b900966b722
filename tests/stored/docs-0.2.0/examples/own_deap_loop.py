"""A loop of your own, on DEAP: NSGA-II trades fitness on 5-bit parity against size."""

import random

from deap import algorithms, base, tools

from ngage.deap import Genetics


class FitAndSmall(base.Fitness):
    weights = (1.0, -1.0)


genetics = Genetics("layered", "parity5", fitness=FitAndSmall, max_neurons=16)
toolbox = base.Toolbox()
toolbox.register("individual", genetics.individual)
toolbox.register("mate", genetics.mate)
toolbox.register("mutate", genetics.mutate)
toolbox.register("evaluate", genetics.evaluate)
toolbox.register("select", tools.selNSGA2)

statistics = tools.Statistics(lambda individual: individual.fitness.values[0])
statistics.register("best", max)
front = tools.ParetoFront(similar=lambda a, b: a.fitness == b.fitness)

random.seed(1)
population = tools.initRepeat(list, toolbox.individual, 12)
algorithms.eaMuPlusLambda(
    population,
    toolbox,
    mu=12,
    lambda_=12,
    cxpb=0.2,
    mutpb=0.8,
    ngen=5,
    stats=statistics,
    halloffame=front,
)

for individual in front:
    print(f"fitness {individual.fitness.values[0]:.3f}: {individual.network.topology}")
front[0].network.save("best.json")
