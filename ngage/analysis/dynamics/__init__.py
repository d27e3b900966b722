"""A recurrent network under a constant input, as a dynamical system."""

from ngage.analysis.dynamics.systems import FixedPoint, System, analyze, fixed_points

__all__ = ["FixedPoint", "System", "analyze", "fixed_points"]
