"""Grammar-based neuroevolution: write an attribute grammar, evolve a small network."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ngage.dynamics import analyze, fixed_points
    from ngage.errors import NgageError
    from ngage.grammar import Grammar
    from ngage.network import Network
    from ngage.network.export import export
    from ngage.report import draw_dynamics, draw_network, write_report
    from ngage.runs import (
        Interrupted,
        Result,
        Series,
        StoredRun,
        assess,
        evolve,
        resume,
        sample,
        train,
    )
    from ngage.runs.comparison import compare
    from ngage.runs.prediction import predict

__version__ = "0.3.0"
__all__ = [
    "Grammar",
    "Interrupted",
    "Network",
    "NgageError",
    "Result",
    "Series",
    "StoredRun",
    "analyze",
    "assess",
    "compare",
    "draw_dynamics",
    "draw_network",
    "evolve",
    "export",
    "fixed_points",
    "predict",
    "resume",
    "sample",
    "train",
    "write_report",
]

_HOMES = {
    "NgageError": "errors",
    "Grammar": "grammar",
    "Network": "network",
    "export": "network.export",
    "analyze": "dynamics",
    "fixed_points": "dynamics",
    "draw_dynamics": "report",
    "draw_network": "report",
    "write_report": "report",
    "compare": "runs.comparison",
    "predict": "runs.prediction",
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `ngage --help` pays for none of it.
    if name not in __all__:
        raise AttributeError(f"module 'ngage' has no attribute {name!r}")
    return getattr(import_module(f"ngage.{_HOMES.get(name, 'runs')}"), name)


def __dir__() -> list[str]:
    return __all__
