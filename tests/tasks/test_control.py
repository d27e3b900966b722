import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec

import ngage
from ngage.tasks.control import CONFIRMING, Control
from tests.support import networks

ROW = spaces.Box(-1, 1, (2,))


@pytest.fixture
def toy(monkeypatch):
    """Registers an environment, and gives its task and the seeds and actions that it meets."""

    def register(seen=ROW, done=spaces.Discrete(2), reward=lambda *_: 1, **settings):  # noqa: B008
        seeds, actions = [], []

        class Toy(gymnasium.Env):
            observation_space, action_space = seen, done

            def reset(self, *, seed=None, options=None):
                seeds.append(seed)
                seen.seed(seed)
                self.view, self.episode = seen.sample(), len(seeds)
                return self.view, {}

            def step(self, action):
                actions.append(action)
                return self.view, reward(self, action), False, False, {}

        spec = EnvSpec("Toy-v0", Toy, **({"max_episode_steps": 1} | settings))
        monkeypatch.setitem(gymnasium.registry, spec.id, spec)
        return Control(spec.id), seeds, actions

    return register


def test_cartpole_is_solved_in_the_plain_environment_too():
    one, two = (ngage.evolve("layered", "gym:CartPole-v1", seed=1, workers=n) for n in (1, 2))
    assert one.solved
    assert (one.network, one.steps) == (two.network, two.steps)
    task, environment, total = Control("CartPole-v1"), gymnasium.make("CartPole-v1"), 0
    for seed in range(10):
        (seen, _), ends = environment.reset(seed=seed), ()
        while not any(ends):
            seen, reward, *ends, _ = environment.step(task.act(one.network, seen))
            total += reward
    assert total / 10 > 450


@pytest.mark.parametrize("vectorised", [False, True])
def test_a_finished_episode_takes_no_more_steps(vectorised):
    task, [network] = Control("CartPole-v1"), networks("srn", shape=(4, 2))
    task.environment.vectorised = vectorised
    population = np.random.default_rng(0).normal(0, 2, (20, len(network.weights)))
    scores = np.empty(20)
    steps = task.scorer(network.topology, 20)(population, np.ones(1, np.uint64), scores)
    assert scores.min() < scores.max()
    assert steps == 2 * scores.sum()  # each step earns 1, and an evaluation is two episodes


@pytest.mark.parametrize("optimizer", ["gaussian", "cma"])
def test_continuous_actions_are_learned_within_their_bounds(toy, optimizer):
    box = spaces.Box(np.float32([2, -30]), np.float32([4, -10]))
    task, _, actions = toy(
        done=box, reward=lambda _, a: -abs(a - [3.5, -25]).sum(), reward_threshold=-0.5
    )
    options = {"seed": 1, "population": 2, "generations": 30, "optimizer": optimizer}
    assert ngage.evolve("layered", task, **options).solved
    assert all(map(box.contains, actions[::20]))
    assert task.environment.actions(np.array([[-1, 1], [0, np.nan]])).tolist() == [
        [2, -10],
        [3, -20],
    ]


@pytest.mark.parametrize(
    ("seen", "width"),
    [
        (spaces.Discrete(5, start=2), 5),
        (spaces.Box(0, 9, (2, 3), np.uint8), 6),
        (spaces.Dict(a=ROW, b=spaces.Tuple([spaces.Discrete(3), spaces.MultiBinary(2)])), 7),
    ],
)
def test_observations_are_flattened(toy, seen, width):
    task, _, actions = toy(seen, spaces.Discrete(3, start=-5))
    assert task.score(networks("srn", shape=(width, 3))[0]) == 1
    assert task.inputs == width
    assert {*actions} <= {-5, -4, -3}


def test_lucky_episodes_do_not_solve(toy):
    task, seeds, _ = toy(reward=lambda toy, _: toy.episode <= 30, reward_threshold=0.9)
    assert not task.solved(task.score(networks("srn", shape=(2, 2))[0]))
    assert len({*seeds}) > CONFIRMING


def test_the_assessment_has_episodes_of_its_own(toy):
    task, seeds, _ = toy(reward_threshold=1)
    assert ngage.evolve("srn", task, seed=1, population=2).assessment.held_out == 1
    assert len({*seeds[-CONFIRMING:]} - {*seeds[:-CONFIRMING]}) == CONFIRMING


def test_an_endless_episode_is_cut_off(toy):
    task, _, _ = toy(max_episode_steps=None)
    assert task.score(networks("srn", shape=(2, 2))[0]) == 1_000
    assert "no time limit" in task.notes[0]


def test_what_cannot_be_played_is_refused(toy, monkeypatch):
    with pytest.raises(ngage.NgageError, match="Did you mean: `CartPole`"):
        Control("CartPol-v1")
    with pytest.raises(ngage.NgageError, match="only Discrete and a Box"):
        toy(done=spaces.MultiBinary(2))
    with pytest.raises(ngage.NgageError, match="no row of fixed length"):
        toy(spaces.Sequence(ROW))
    with pytest.raises(ngage.NgageError, match="environment Toy-v0 raised ZeroDivisionError"):
        ngage.evolve("srn", toy(reward=lambda *_: 1 / 0)[0])
    monkeypatch.setitem(gymnasium.registry, "Needy-v0", EnvSpec("Needy-v0", "absent_physics:Env"))
    with pytest.raises(ngage.NgageError, match="No module named 'absent_physics'"):
        Control("Needy-v0")
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(ngage.NgageError, match=r'pip install "\.\[gym\]"'):
        Control("CartPole-v1")
