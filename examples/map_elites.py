"""MAP-Elites (Mouret and Clune, 2015) as a selection: keep the fittest network of each kind."""

import ngage


def kind(network):
    """Its hidden neurons, and its connections to the nearest five."""
    topology = network.topology
    hidden = len(topology.neurons) - len(topology.inputs) - len(topology.outputs)
    return hidden, round(len(topology.connections) / 5)


def map_elites(candidates, count, rng):
    """The candidates come fittest first, so the first of each kind is its elite."""
    elites = {}
    for position, candidate in enumerate(candidates):
        elites.setdefault(kind(candidate.network), position)
    return list(elites.values())


if __name__ == "__main__":
    archive = {}

    def recording(candidates, count, rng):
        kept = map_elites(candidates, count, rng)
        archive.update({kind(candidates[at].network): candidates[at].fitness for at in kept})
        return kept

    options = {"seed": 1, "generations": 20, "no_stop": True}
    result = ngage.evolve("layered", "parity4", selection=recording, **options)
    for (hidden, connections), fitness in sorted(archive.items()):
        print(f"{hidden} hidden neurons, about {5 * connections} connections: {fitness:.3f}")
    assert result.solved
    assert len(archive) >= 5
