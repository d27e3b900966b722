"""Pictures, a run's page, and notebook display. They need no screen."""

from ngage.report.page import write_report
from ngage.report.state_space import draw_dynamics
from ngage.report.wiring import draw_network

__all__ = ["draw_dynamics", "draw_network", "write_report"]
