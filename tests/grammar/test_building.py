"""Building is quick by remembering and by doing no work twice, and neither changes a result."""

import gc
from unittest import mock

import numpy as np
import pytest

from ngage import Grammar, NgageError
from ngage.grammar import Deriver, Sampler, attribute, derive, extract
from ngage.grammar.derivation import sampling
from tests.support import HEAD, Shape, load, unit


def test_a_remembered_phenotype_is_the_one_that_would_be_built():
    family, rng = load("layered").family(Shape()), np.random.default_rng(0)
    sampler = Sampler(family)
    for tree in (derive(family, rng, 8) for _ in range(40)):
        assert sampler.build(tree) is sampler.build(tree)
        assert vars(sampler.build(tree)) == vars(extract(attribute(family, tree)))


def test_the_phenotypes_least_lately_used_are_forgotten(monkeypatch):
    family = Grammar(HEAD + unit(items="k:real(0, 1)")).family(Shape())
    sampler, rng = Sampler(family), np.random.default_rng(0)
    used, idle = sampler.draw(rng), sampler.draw(rng)
    monkeypatch.setattr(sampling, "_MOST_REMEMBERED", 3 * used.bulk)
    for _ in range(2):
        assert sampler.build(used.tree) is used
        sampler.draw(rng)
    assert sampler.build(used.tree) is used
    assert sampler.build(idle.tree) is not idle


def test_a_long_chain_of_rules_is_probed_once():
    chain = "".join(f"S{n} -> S{n + 1}\n" for n in range(300))
    text = f"{HEAD}B -> S0\n{chain}{unit(symbol='S300')}{unit('2', symbol='S300')}"
    with mock.patch.object(Deriver, "apply", autospec=True, side_effect=Deriver.apply) as apply:
        Grammar(text)
    assert 300 < apply.call_count < 1_000


@pytest.mark.parametrize("enabled", [True, False])
def test_the_collector_is_left_as_it_was_found(enabled):
    (gc.enable if enabled else gc.disable)()
    try:
        with pytest.raises(NgageError):
            Grammar("B -> (")
        assert gc.isenabled() == enabled
    finally:
        gc.enable()
