"""JAX on one thread, with the widest vectors. The flags must be set before it is imported."""

import os

os.environ["XLA_FLAGS"] = (
    "--xla_cpu_multi_thread_eigen=false --xla_cpu_prefer_vector_width=512 "
    + os.environ.get("XLA_FLAGS", "")
)

import jax
import jax.numpy as jnp
from jax import lax

__all__ = ["jax", "jnp", "lax"]
