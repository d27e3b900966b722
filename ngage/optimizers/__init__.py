"""Weights for a fixed topology."""

from ngage.optimizers.individual import Effort, Individual, practise
from ngage.optimizers.protocol import Halt, Optimizer, Spell

__all__ = ["Effort", "Halt", "Individual", "Optimizer", "Spell", "practise"]
