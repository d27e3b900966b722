"""From a run's options to its optimiser."""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from cfl.mdl.task import MdlTask
from ngage.errors import NgageError, flag, suggestion
from ngage.network import Topology
from ngage.optimizers import Optimizer
from ngage.options import Options
from ngage.tasks import Task
from ngage.tasks.som import SomTask

AUTO = "auto"


def _paced(options: Options, task: Task, settings: dict[str, Any]) -> dict[str, Any]:
    """The settings of an optimiser that only scores: the user's, or else the task's."""
    defaults: dict[str, Any] = {}
    if pace := task.pace:
        defaults = {"population": pace.vectors, "spell": pace.spell, "patience": pace.restart_after}
        if task.goal is not None and not options.no_stop:
            defaults["stop_at"] = task.goal
    sigma = options.sigma or (pace and pace.sigma)
    return defaults | settings | ({"sigma": sigma} if sigma else {})


def _gaussian(options: Options, task: Task, settings: dict[str, Any]) -> Optimizer:
    from ngage.optimizers.gaussian import GaussianEA

    settings = _paced(options, task, settings)
    vectors = settings.get("population", GaussianEA.population)
    elite = int(options.elite or max(1, vectors // 5))
    if elite >= vectors:
        raise NgageError(f"the elite of {elite} must be fewer than the {vectors} weight vectors")
    return GaussianEA(elite=elite, **settings)


def _cma(options: Options, task: Task, settings: dict[str, Any]) -> Optimizer:
    from ngage.optimizers.cma import LEAST_POPULATION, CovarianceES

    optimizer = CovarianceES(**_paced(options, task, settings))
    if optimizer.population < LEAST_POPULATION:
        raise NgageError(f"cma needs a population of at least {LEAST_POPULATION} weight vectors")
    return optimizer


def _bptt(options: Options, task: Task, settings: dict[str, Any]) -> Optimizer:
    from ngage.optimizers.backprop import ADAM_RATE, SGD_RATE, Backprop

    if not task.examples:
        raise NgageError(
            f"the task {task.name} gives no examples with targets, so bptt cannot learn it"
        )
    settings.setdefault("population", task.examples.learners)
    return Backprop(
        adam=not options.sgd,
        rate=options.learning_rate or (SGD_RATE if options.sgd else ADAM_RATE),
        truncation=int(options.truncation or Backprop.truncation),
        interval=task.examples.interval,
        **settings,
    )


def _kohonen(options: Options, task: Task, settings: dict[str, Any]) -> Optimizer:
    from ngage.optimizers.kohonen import Kohonen

    if not isinstance(task, SomTask):
        raise NgageError(f"kohonen maps a table with no target, which {task.name} is not")
    if settings.get("population", 1) != 1:
        raise NgageError("kohonen trains one weight vector; leave out --population")
    return Kohonen()


def _integer(options: Options, task: Task, settings: dict[str, Any]) -> Optimizer:
    from cfl.mdl.integer import IntegerSearch

    if not isinstance(task, MdlTask):
        raise NgageError(f"integer needs a language or a corpus, which {task.name} is not")
    # A fit costs more than the square of the alphabet, so a large one gets shorter spells.
    spell = math.ceil(IntegerSearch.spell * min(1, 6 / task.inputs) ** 2)
    return IntegerSearch(spell=spell, **settings)


class _Kind(NamedTuple):
    make: Callable[[Options, Task, dict[str, Any]], Optimizer]
    options: tuple[str, ...]  # those that only some optimisers take


_KINDS = {
    "gaussian": _Kind(_gaussian, ("sigma", "elite")),
    "cma": _Kind(_cma, ("sigma",)),
    "bptt": _Kind(_bptt, ("learning_rate", "truncation", "sgd")),
    "kohonen": _Kind(_kohonen, ()),
    "integer": _Kind(_integer, ()),
}
_SYNONYMS = {"backprop": "bptt", "cmaes": "cma", "cma-es": "cma"}
_OWN_OPTIONS = {option: name for name, kind in reversed(_KINDS.items()) for option in kind.options}


def make_optimizer(
    options: Options, task: Task, samples: Iterable[Topology], vectors: int | None = None
) -> Optimizer:
    """`samples` are topologies that it will meet, and `vectors` the user's population."""
    name = _SYNONYMS.get(options.optimizer, options.optimizer)
    given = {option for option in _OWN_OPTIONS if getattr(options, option)}
    if name == AUTO:
        # The task's own choice, unless the options or the network call for another.
        fitting = [each for each in (task.optimizer, *_KINDS) if given <= {*_KINDS[each].options}]
        optimizer = _make((*fitting, task.optimizer)[0], given, options, task, vectors)
        choosy = not given and optimizer.name != "gaussian"
        stuck = choosy and any(map(optimizer.notes, samples))
        return _make("gaussian", given, options, task, vectors) if stuck else optimizer
    if name not in _KINDS:
        raise NgageError(f"unknown optimizer '{name}'{suggestion(str(name), [AUTO, *_KINDS])}")
    return _make(name, given, options, task, vectors)


def _make(
    name: str, given: set[str], options: Options, task: Task, vectors: int | None
) -> Optimizer:
    for option in sorted(given - {*_KINDS[name].options}):
        raise NgageError(
            f"{flag(option)} is an option of --optimizer {_OWN_OPTIONS[option]}, not of {name}"
        )
    settings: dict[str, Any] = {"population": int(vectors)} if vectors else {}
    if options.no_restarts:
        settings["patience"] = math.inf
    optimizer = _KINDS[name].make(options, task, settings)
    if options.evaluations and options.evaluations < optimizer.population:
        raise NgageError(
            f"evaluations must allow one generation of {optimizer.population} weight vectors"
        )
    return optimizer
