"""Grammar-based neuroevolution: write an attribute grammar, evolve a small network."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ngage.version import __version__ as __version__

if TYPE_CHECKING:
    from ngage.analysis.column_use import used_columns
    from ngage.analysis.dynamics import analyze, fixed_points
    from ngage.analysis.formula import formula
    from ngage.api import assess, evolve, resume, sample, start, train
    from ngage.comparing import compare
    from ngage.errors import NgageError
    from ngage.exporting import export
    from ngage.grammar import Grammar
    from ngage.network import Network
    from ngage.playing import play
    from ngage.prediction import predict
    from ngage.report import draw_dynamics, draw_network, write_report
    from ngage.reshaping import prune, rebuild, tree
    from ngage.runs import Interrupted, Result, Series, StoredRun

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
    "formula",
    "play",
    "predict",
    "prune",
    "rebuild",
    "resume",
    "sample",
    "start",
    "train",
    "tree",
    "used_columns",
    "write_report",
]

_HOMES = {
    "NgageError": "errors",
    "Grammar": "grammar",
    "Network": "network",
    "export": "exporting",
    "analyze": "analysis.dynamics",
    "fixed_points": "analysis.dynamics",
    "draw_dynamics": "report",
    "draw_network": "report",
    "write_report": "report",
    "compare": "comparing",
    "formula": "analysis.formula",
    "used_columns": "analysis.column_use",
    "play": "playing",
    "predict": "prediction",
    **dict.fromkeys(("prune", "rebuild", "tree"), "reshaping"),
    **dict.fromkeys(("assess", "evolve", "resume", "sample", "start", "train"), "api"),
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `ngage --help` pays for none of it.
    if name not in __all__:
        raise AttributeError(f"module 'ngage' has no attribute {name!r}")
    return getattr(import_module(f"ngage.{_HOMES.get(name, 'runs')}"), name)


def __dir__() -> list[str]:
    return __all__
