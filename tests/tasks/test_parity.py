from itertools import product

import pytest

import ngage


@pytest.mark.parametrize(("task", "bits"), [("xor", 2), ("parity5", 5)])
def test_the_layered_grammar_solves_parity(task, bits):
    network = ngage.evolve("layered", task, seed=1).network
    for row in product([0, 1], repeat=bits):
        assert (network.run([row])[0, 0] > 0.5) == sum(row) % 2
