"""What is said of each activation is true of its kernel, so a new one cannot be half added."""

import numpy as np
import pytest

from ngage import Network
from ngage.engine.transition import Transition
from ngage.network import Activation, Connection, Neuron, Source, Topology, WeightSpec
from tests.support import ROOT

POINTS = np.arange(-40, 40, 0.25)[:, np.newaxis] + 0.1  # none at a kink or a jump


def transition(activation):
    """A neuron whose next state is the activation of its last."""
    neurons, loop = (Neuron(), Neuron(activation, 0)), Connection(1, (Source(1, 1),), 1)
    return Transition(Network(Topology((0,), (1,), neurons, (loop,), (WeightSpec(),) * 2), [0, 1]))


@pytest.mark.parametrize("activation", Activation)
def test_the_value_at_zero_and_the_bounds(activation):
    values, _ = transition(activation).step([[0], [-1e30], [1e30], *POINTS], [0])
    assert values[0, 0] == pytest.approx(activation.at_zero)
    reached = np.clip([values.min(), values.max()], -100, 100)
    assert reached == pytest.approx(np.clip(activation.facts.bounds, -100, 100), abs=1e-4)
    assert values[3:] == pytest.approx(activation.facts.function(POINTS))


@pytest.mark.parametrize("activation", Activation)
def test_the_slope(activation):
    one = transition(activation)
    above, below = (one.step(POINTS + nudge, [0])[0] for nudge in (1e-6, -1e-6))
    slopes = one.linearise(POINTS, [0])[1][:, 0]
    np.testing.assert_allclose(slopes, (above - below) / 2e-6, atol=1e-7)
    assert activation.has_slope == slopes.any()


@pytest.mark.parametrize("activation", sorted(set(Activation) - {Activation.SINE}))
def test_infinity_gives_the_limit(activation):
    values, _ = transition(activation).step([[-np.inf], [np.inf], [-1e300], [1e300]], [0])
    assert values[:2].clip(-9, 9) == pytest.approx(values[2:].clip(-9, 9))


def test_a_page_of_the_docs_names_them_all():
    pages = [path.read_text(encoding="utf-8") for path in (ROOT / "docs").rglob("*.md")]
    assert any(all(f"`{name}`" in page for name in Activation) for page in pages)
