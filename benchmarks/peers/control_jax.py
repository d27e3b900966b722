"""Control in JAX: Pendulum's rollouts by hand and through gymnax, and evosax on gymnax."""

import time
from functools import cache
from itertools import pairwise

import gymnax
from evosax import algorithms

from peers.jax_setup import jax, jnp, lax

STEPS, EPISODES = 200, 8
# An algorithm, its population, episodes in an evaluation, and hidden units.
VARIANTS = {
    "CMA-ES, linear": ("CMA_ES", 32, 4, 0),
    "CMA-ES, 8 units": ("CMA_ES", 64, 4, 8),
    "SNES, 16 units": ("SNES", 128, 4, 16),
}


def _wrapped(angle):
    return angle - jnp.round(angle * (0.5 / jnp.pi)) * (2 * jnp.pi)


def _sine(angle):
    """XLA's own is not vectorised. This one is good to about a millionth."""
    x = _wrapped(angle)
    x = jnp.where(abs(x) > jnp.pi / 2, jnp.sign(x) * jnp.pi - x, x)
    s = x * x
    return x * (0.99999662 + s * (-0.16664828 + s * (0.00830633 - s * 0.00018363)))


def _weights(hidden, recurrent, vectors):
    shapes = (hidden, 4 + hidden * recurrent, vectors), (hidden + 1, vectors)
    return [jax.random.normal(jax.random.key(0), shape) for shape in shapes]


def _timed(rollouts, hidden, recurrent, vectors):
    compiled, weights = jax.jit(rollouts), _weights(hidden, recurrent, vectors)

    def advance():
        compiled(*weights).block_until_ready()
        return vectors * EPISODES * STEPS

    return advance


def by_hand(hidden, recurrent, vectors, stacked):
    """Networks lie along the last axis. If `stacked`, the units are one array."""

    def rollouts(inner, outer):
        inner, outer = (jnp.tile(each, EPISODES) for each in (inner, outer))
        zero = jnp.zeros(vectors * EPISODES)
        angle, speed = jax.random.uniform(jax.random.key(1), (2, len(zero)), minval=-1)

        def step(carry, _):
            angle, speed, total, past = carry
            sources = [1, _sine(angle + jnp.pi / 2), sine := _sine(angle), speed, *past]
            if stacked:
                units = jnp.tanh(sum(inner[:, at] * one for at, one in enumerate(sources)))
                drive = (outer[:-1] * units).sum(0)
            else:
                units = [
                    jnp.tanh(sum(map(jnp.multiply, own, sources, strict=False))) for own in inner
                ]
                drive = sum(map(jnp.multiply, outer, units, strict=False))
            torque = 2 * jnp.tanh(drive + outer[-1])
            total -= _wrapped(angle) ** 2 + 0.1 * speed**2 + 0.001 * torque**2
            speed = jnp.clip(speed + 0.75 * sine + 0.15 * torque, -8, 8)
            return (angle + 0.05 * speed, speed, total, units if recurrent else []), None

        past = [zero] * hidden * recurrent
        past = jnp.array(past) if stacked and recurrent else past
        return lax.scan(step, (angle * jnp.pi, speed, zero, past), length=STEPS)[0][2]

    return _timed(rollouts, hidden, recurrent, vectors)


def _episode(name, key, act, memory=()):
    """The return. gymnax plays on past an episode's end, so that is masked."""
    env, settings = gymnax.make(name)

    def step(carry, _):
        seen, state, memory, playing = carry
        action, memory = act(seen, memory)
        seen, state, reward, ended, *_ = env.step_env(key, state, action, settings)
        return (seen, state, memory, playing & ~ended), reward * playing

    start = *env.reset_env(key, settings), memory, jnp.array(True)
    return lax.scan(step, start, length=settings.max_steps_in_episode)[1].sum()


def through_gymnax(hidden, recurrent, vectors):
    def one(key, inner, outer):
        def act(seen, past):
            units = jnp.tanh(inner @ jnp.concatenate([jnp.ones(1), seen, past]))
            return 2 * jnp.tanh(outer[:-1] @ units + outer[-1:]), units[: len(past)]

        return _episode("Pendulum-v1", key, act, jnp.zeros(hidden * recurrent))

    many = jax.vmap(jax.vmap(one, (0, None, None)), (None, -1, -1))
    keys = jax.random.split(jax.random.key(1), EPISODES)
    return _timed(lambda inner, outer: many(keys, inner, outer), hidden, recurrent, vectors)


@cache
def prepare(name, variant, goal):
    """Gives a function of a seed and a cap in seconds: whether 100 episodes reached the goal."""
    kind, population, episodes, hidden = VARIANTS[variant]
    env, settings = gymnax.make(name)
    space, [inputs] = env.action_space(settings), env.observation_space(settings).shape
    discrete, high = hasattr(space, "n"), jnp.abs(env.observation_space(settings).high)
    widths = [inputs, *[hidden] * bool(hidden), space.n if discrete else 1]
    zeros = [jnp.zeros((a + 1, b)) for a, b in pairwise(widths)]
    strategy = getattr(algorithms, kind)(population_size=population, solution=zeros)

    def mean_return(layers, key, count):
        def act(seen, memory):
            values = seen / jnp.minimum(high, 1)  # or the car's speed would hardly count
            for layer in layers:
                values = jnp.tanh(sums := values @ layer[:-1] + layer[-1])
            return sums.argmax() if discrete else values * space.high, memory

        return jax.vmap(lambda one: _episode(name, one, act))(jax.random.split(key, count)).mean()

    @jax.jit
    def generation(key, state):
        key, asking, playing, telling = jax.random.split(key, 4)
        asked, state = strategy.ask(asking, state, strategy.default_params)
        returns = jax.vmap(lambda layers: mean_return(layers, playing, episodes))(asked)
        state, _ = strategy.tell(telling, asked, -returns, state, strategy.default_params)
        top = jax.tree.map(lambda layer: layer[returns.argmax()], asked)
        return key, state, returns.max(), top

    check = jax.jit(lambda layers, key: mean_return(layers, key, 100))

    def run(seed, cap):
        deadline, key = time.perf_counter() + cap, jax.random.key(seed)
        state = strategy.init(key, zeros, strategy.default_params)
        while time.perf_counter() < deadline:
            key, state, best, top = generation(key, state)
            if best >= goal and any(
                check(one, key) >= goal for one in (strategy.get_mean(state), top)
            ):
                return True
        return False

    key, _, _, top = generation(
        key := jax.random.key(0), strategy.init(key, zeros, strategy.default_params)
    )
    check(top, key), run(0, 0.1)  # compiled
    return run
