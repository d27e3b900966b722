import math

from hypothesis import given
from hypothesis import strategies as st

from ngage.search.front import Point, non_dominated, select

FITNESS = st.sampled_from([-math.inf, math.inf, math.nan, -1.5, 0.0, 0.25, 0.5, 1.0])
MERITS = st.lists(st.tuples(FITNESS, st.integers(-6, -1)), max_size=25)


def brute_front(merits):
    finite = {merit for merit in merits if math.isfinite(merit[0])}
    return sorted(a for a in finite if not any(b[0] >= a[0] and b[1] >= a[1] for b in finite - {a}))


@given(MERITS)
def test_the_front_is_that_of_brute_force(merits):
    front = non_dominated(Point(at, merit) for at, merit in enumerate(merits))
    assert front == [(merits.index(merit), merit) for merit in brute_front(merits)]


@given(MERITS, st.integers(0, 25))
def test_selection_takes_the_finite_and_the_front_first(merits, count):
    chosen, front = select(merits, count), brute_front(merits)
    assert len(set(chosen)) == min(count, sum(math.isfinite(fitness) for fitness, _ in merits))
    on_front = sum(merit in front for merit in merits)
    assert sum(merits[at] in front for at in chosen) == min(count, on_front)
