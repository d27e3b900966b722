"""From a run's options to its optimiser."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from ngage.errors import NgageError, suggestion
from ngage.learning import Optimizer
from ngage.runs.options import Options


def _gaussian(options: Options, settings: dict[str, Any]) -> Optimizer:
    from ngage.learning.gaussian import GaussianEA

    vectors = settings.get("population", GaussianEA.population)
    elite = int(options.elite or max(1, vectors // 5))
    if elite >= vectors:
        raise NgageError(f"the elite of {elite} must be fewer than the {vectors} weight vectors")
    return GaussianEA(elite=elite, sigma=options.sigma or GaussianEA.sigma, **settings)


def _bptt(options: Options, settings: dict[str, Any]) -> Optimizer:
    from ngage.learning.backprop import ADAM_RATE, SGD_RATE, Backprop

    return Backprop(
        adam=not options.sgd,
        rate=options.learning_rate or (SGD_RATE if options.sgd else ADAM_RATE),
        truncation=int(options.truncation or Backprop.truncation),
        **settings,
    )


class _Kind(NamedTuple):
    make: Callable[[Options, dict[str, Any]], Optimizer]
    options: tuple[str, ...]  # those that only some optimisers take


_KINDS = {
    "gaussian": _Kind(_gaussian, ("sigma", "elite")),
    "bptt": _Kind(_bptt, ("learning_rate", "truncation", "sgd")),
}


def make_optimizer(options: Options, vectors: int | None = None) -> Optimizer:
    """`vectors` is the number of weight vectors, where the user chose it."""
    name = options.optimizer
    if name not in _KINDS:
        raise NgageError(f"unknown optimizer '{name}'{suggestion(str(name), _KINDS)}")
    for other, kind in _KINDS.items():
        for option in kind.options:
            if getattr(options, option) and option not in _KINDS[name].options:
                flag = "--" + option.replace("_", "-")
                raise NgageError(f"{flag} is an option of --optimizer {other}, not of {name}")
    settings: dict[str, Any] = {"population": int(vectors)} if vectors else {}
    if options.no_restarts:
        settings["patience"] = math.inf
    optimizer = _KINDS[name].make(options, settings)
    if options.evaluations and options.evaluations < optimizer.population:
        raise NgageError(
            f"evaluations must allow one generation of {optimizer.population} weight vectors"
        )
    return optimizer
