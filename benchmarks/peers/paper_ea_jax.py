"""The paper's EA on an SRN in JAX, tuned by hand.

The population is the last axis, whole generations run inside one jit, strings are placed by
counting instead of sorting, the output's logistic is skipped, and several runs go at once.
"""

from peers.jax_setup import jax, jnp, lax
from peers.paper import ELITE, LENGTHS, POPULATION, SIGMA, STEPS, weight_count

GENERATIONS_A_CALL = 10


def run_changes(key):
    """For each step, how the length of the run of 1s changes after it."""
    lengths = jnp.array(LENGTHS)
    # The index in the low bits makes every lot distinct.
    lots = jax.random.bits(key, lengths.shape) << 5 | jnp.arange(len(LENGTHS), dtype=jnp.uint32)
    ends = jnp.where(lots[:, None] <= lots, 2 * lengths[:, None], 0).sum(axis=0)
    return jnp.zeros(STEPS + 1).at[ends - lengths].set(lengths).at[ends].set(-lengths)[1:]


def fitness(weights, changes, hidden):
    recurrent = weights[: hidden**2].reshape(hidden, hidden, POPULATION)
    from_input, bias, to_output = weights[hidden**2 : -1].reshape(3, hidden, POPULATION)

    def step(carried, change):
        state, run, lost = carried
        one = run > 0
        feedback = sum(recurrent[:, unit] * state[unit] for unit in range(hidden))
        state = jax.nn.sigmoid(feedback + from_input * one + bias)
        says_one = sum(to_output[unit] * state[unit] for unit in range(hidden)) + weights[-1] > 0
        lost += jnp.where(one & (says_one != (change >= 0)), 1 / run, 0)
        return (state, run + change, lost), None

    nothing = jnp.zeros(POPULATION)
    (_, _, lost), _ = lax.scan(
        step, (jnp.full((hidden, POPULATION), 0.5), nothing, nothing), changes
    )
    return 1 - lost / len(LENGTHS)


def prepare(hidden, runs):
    def generation(carried, _):
        population, key = carried
        key, for_orders, for_parents, for_noise = jax.random.split(key, 4)
        changes = jax.vmap(run_changes)(jax.random.split(for_orders, POPULATION))
        best, order = lax.top_k(fitness(population.T, changes.T, hidden), ELITE)
        draws = jax.random.uniform(for_parents, (POPULATION - ELITE,))
        children = population[order[(ELITE * (1 - jnp.sqrt(draws))).astype("int32")]]
        children += SIGMA * jax.random.normal(for_noise, children.shape)
        return (jnp.concatenate([population[order], children]), key), best[0]

    def generations(carried):
        return lax.scan(generation, carried, length=GENERATIONS_A_CALL)

    shape = (runs, POPULATION, weight_count(hidden))
    carried = (
        jax.random.uniform(jax.random.key(0), shape, minval=-1, maxval=1),
        jax.random.split(jax.random.key(1), runs),
    )
    if runs == 1:
        carried = tuple(part[0] for part in carried)
    compiled = jax.jit(generations if runs == 1 else jax.vmap(generations))

    def advance():
        nonlocal carried
        carried, _ = jax.block_until_ready(compiled(carried))
        return runs * GENERATIONS_A_CALL * POPULATION * STEPS

    return advance
