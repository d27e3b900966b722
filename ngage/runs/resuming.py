"""From a run's folder, and what more is asked of it, to a plan."""

import os
from typing import Any

from ngage.errors import NgageError, suggestion
from ngage.network import Network
from ngage.optimizers.individual import Effort
from ngage.options import EVOLVE, RESUME, TRAIN, checked, declared
from ngage.runs import checkpoint
from ngage.runs.checkpoint import CHECKPOINT
from ngage.runs.designs import design_from
from ngage.runs.manifest import NOT_OPTIONS, OBJECT_ROLES, START, source_file
from ngage.runs.plan import Plan, data_of
from ngage.runs.result import Ending
from ngage.runs.stored import StoredRun

_BUDGETS = {
    "generations": Ending.GENERATIONS,
    "evaluations": Ending.EVALUATIONS,
    "steps": Ending.STEPS,
    "time": Ending.TIME,
}


def plan_to_resume(
    run: StoredRun, task: object, selection: object, changes: dict[str, Any]
) -> Plan:
    changeable = declared(*RESUME)
    for name in changes.keys() - changeable.keys():
        raise NgageError(f"resume cannot change '{name}'{suggestion(name, changeable)}")
    if run.manifest.version == 1:
        raise NgageError(
            f"{run.path} is of version 1, which has no checkpoint; "
            f"ngage train {run.path} goes on from its best network"
        )
    changes = {name: v for name, v in changes.items() if v is not None and v is not False}
    checked(changes, *RESUME)  # so that a fault in these is not blamed on the folder
    evolving, settings = run.settings["command"] == "evolve", run.settings
    known = declared(*(verb := EVOLVE if evolving else TRAIN))
    others = (*NOT_OPTIONS, "task", *(name for name, option in known.items() if not option.stored))
    stored = {name: value for name, value in settings.items() if name not in others}
    try:
        runs = checked(stored, *verb)["runs"]
    except NgageError as error:
        raise NgageError(f"the settings of {run.path} are damaged: {error}") from None
    if "runs" in changes and not (runs and changes["runs"] >= runs):
        raise NgageError(f"--runs can only lengthen a series, and {run.path} is no shorter one")
    changes |= {} if selection is None else {"selection": selection}
    for role in changes.keys() & set(OBJECT_ROLES):
        if not (settings.get(f"{role}_is_object") or ":" in str(settings.get(role))):
            raise NgageError(f"resume cannot change '{role}'")
    for role in OBJECT_ROLES:
        given = task if role == "task" else changes.get(role)
        if settings.get(f"{role}_is_object") and given is None:
            raise NgageError(
                f"the {role} of {run.path} was the Python object {settings.get(role)}; "
                f"give it again as {role}"
            )
    options = checked(stored | changes | _budgets(run, changes) | {"out": run.path}, *verb)
    subject = run.own_grammar() if evolving else Network.load(run.path / START)
    sources = range(len(options["from_"] or ()) if evolving else 0)
    designs = tuple(design_from(run.path / source_file(index)) for index in sources)
    task = task if settings.get("task_is_object") else _task(run, task)
    return Plan(subject, task, options, designs)


def _budgets(run: StoredRun, changes: dict[str, Any]) -> dict[str, Any]:
    """A new budget lifts those that have run out, which would end the run at once."""
    if not changes.keys() & _BUDGETS.keys():
        return {}
    members = run.runs or [run]
    endings = [one.result.get("ending") for one in members if one.result]
    budgets = {name: changes.get(name) for name, ending in _BUDGETS.items() if ending in endings}
    for spent in map(_spent, members):
        for name in changes.keys() & _BUDGETS.keys():
            if name == "time":
                budgets[name] = max(budgets.get(name) or 0, spent[name] + changes[name])
            elif changes[name] < spent[name]:
                raise NgageError(
                    f"{run.path} has already had {spent[name]:,} {name}, and --{name} is the total"
                )
    return budgets


def _spent(run: StoredRun) -> dict[str, float]:
    """The time counts to the checkpoint, since what came after it will be done again."""
    spent, seconds = Effort(), 0.0
    if (run.path / CHECKPOINT).exists():
        with checkpoint.reading(run.path / CHECKPOINT) as packed:
            spent, seconds = checkpoint.costs(packed)
    return (run.spent if run.result else spent)._asdict() | {"time": seconds}


def _task(run: StoredRun, given: object) -> object:
    name, data = run.settings.get("task"), run.manifest.data
    if data is None:
        if given not in (None, name) or not isinstance(name, str):
            raise NgageError(f"the task of {run.path} is {name}, and resume cannot change it")
        return name
    places = [name, data.task] if given is None else [given]
    found = [(place, now) for place in places if (now := data_of(place))]
    # The recorded place outranks a namesake in this folder, but is best known by its first name.
    found = [pair for pair in found if pair[1].task == data.task] or found
    if not found:
        missing = os.fspath(given) if isinstance(given, os.PathLike) else given or data.task
        raise NgageError(f"cannot find {missing}, the run's task; say where it is with --task")
    place, now = found[0]
    if now.sha256 != data.sha256:
        raise NgageError(
            f"{place} has changed since the run began (its hash differs); put the data back as it "
            f"was, or begin anew from the best network with ngage train {run.path}"
        )
    return place
