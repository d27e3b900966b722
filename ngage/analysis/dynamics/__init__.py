"""A recurrent network under a constant input, as a dynamical system."""

from ngage.analysis.dynamics.codes import behaviour_code
from ngage.analysis.dynamics.systems import FixedPoint, System, analyze, fixed_points, symbol_rows

__all__ = ["FixedPoint", "System", "analyze", "behaviour_code", "fixed_points", "symbol_rows"]
