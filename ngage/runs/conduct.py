"""Carries out a plan in its folder: one run or a series, from the start or from a checkpoint."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from ngage.analysis.tabulation import dicts_as_csv
from ngage.errors import NgageError
from ngage.interrupts import terminating_as_ctrl_c
from ngage.network import Network
from ngage.runs.checkpoint import CHECKPOINT
from ngage.runs.clock import Clock
from ngage.runs.executors import Pool, open_pool
from ngage.runs.folder import RunFolder, claim, reopen
from ngage.runs.history import HISTORY
from ngage.runs.manifest import MANIFEST
from ngage.runs.plan import Plan, data_of
from ngage.runs.result import FRONT, PREDICTIONS, Ending, Interrupted, Result
from ngage.runs.series import RUNS, Series, member_name, member_seed
from ngage.runs.stored import StoredRun
from ngage.storage import to_json

_PRODUCTS = (Network.FILE_NAME, HISTORY, FRONT, CHECKPOINT, RUNS, PREDICTIONS)


def start(plan: Plan) -> Result | Series:
    if plan.options.runs and plan.options.data_seed is None:  # so that champions can be compared
        plan = replace(plan, options=replace(plan.options, data_seed=plan.options.seed))
    with _folder(plan, may_exist=False) as folder:
        return conduct(plan, folder)


def conduct(plan: Plan, folder: RunFolder | None) -> Result | Series:
    with terminating_as_ctrl_c(), open_pool(plan.options) as pool:
        outcome = (_series if plan.options.runs else _single)(plan, folder, pool)
    if outcome.ending is Ending.INTERRUPTED:
        raise Interrupted(outcome)
    return outcome


def _folder(plan: Plan, *, may_exist: bool) -> AbstractContextManager[RunFolder | None]:
    out = plan.options.out
    if out is None:
        return nullcontext()
    if may_exist and (Path(out) / MANIFEST).exists():
        return reopen(Path(out))
    members = map(member_name, range(plan.options.runs or 0))
    return claim(out, plan.manifest(), plan.files(), [*_PRODUCTS, *members])


def _single(plan: Plan, folder: RunFolder | None, pool: Pool) -> Result:
    from ngage.runs.loop import Run

    if folder and (stored := StoredRun(folder.path, folder.manifest)).has_done(plan.settings()):
        return stored.to_result()
    if folder and folder.is_of_another_release:
        plan = replace(plan, earlier=stored.network)
    clock = Clock(plan.options.time)
    run = Run(plan.search(partial(pool.hire, clock=clock)), plan.options, clock, folder)
    _begin(plan, folder)
    result = run.finish()
    if folder:
        if found := result.assessment.predictions:
            folder.write(PREDICTIONS, to_json({name: one.to_dict() for name, one in found.items()}))
        folder.record(result=result.to_dict())
    return result


def _series(plan: Plan, folder: RunFolder | None, pool: Pool) -> Series:
    """One run after another, each with all the workers, so that their times can be compared."""
    members = [_member(plan, folder, index) for index in range(plan.options.runs or 0)]
    results = {i: result for i, one in enumerate(members) if (result := _earlier_result(one))}
    _begin(plan, folder)
    series = Series((), plan.options.seed)
    try:
        for index, member in enumerate(members):
            with _folder(member, may_exist=True) as own:
                results[index] = result = _single(member, own, pool)
            if result.ending is Ending.INTERRUPTED:
                raise KeyboardInterrupt
            if folder and result.sort_key == max(one.sort_key for one in results.values()):
                _write_products(replace(series, results=_in_order(results)), folder)
    except KeyboardInterrupt as interruption:
        if not results:
            raise
        series = replace(series, interrupted=True, notes=(*getattr(interruption, "__notes__", ()),))
    series = replace(series, results=_in_order(results))
    if folder:
        path = _write_products(series, folder)
        series = replace(series, path=path, notes=(*series.notes, *folder.notes))
        folder.record(result=series.to_dict())
    return series


def _member(plan: Plan, folder: RunFolder | None, index: int) -> Plan:
    out = folder.path / member_name(index) if folder else None
    seed = member_seed(plan.options.seed, index)
    return replace(plan, options=replace(plan.options, runs=None, seed=seed, out=out))


def _earlier_result(member: Plan) -> Result | None:
    """One that has yet to catch up with a larger budget counts as interrupted."""
    out = member.options.out
    if out is None or not (Path(out) / MANIFEST).exists():
        return None
    stored = StoredRun.open(out)
    if stored.settings["seed"] != member.options.seed:
        raise NgageError(f"{out} holds a run that is not of this series; move it away")
    if not stored.result:
        return None
    result = stored.to_result()
    return (
        result if stored.has_done(member.settings()) else replace(result, ending=Ending.INTERRUPTED)
    )


def _in_order(results: dict[int, Result]) -> tuple[Result, ...]:
    return tuple(results[index] for index in sorted(results))


def _write_products(series: Series, folder: RunFolder) -> Path:
    folder.write(RUNS, dicts_as_csv(series.rows()))
    return folder.write(Network.FILE_NAME, series.network.to_json())


def _begin(plan: Plan, folder: RunFolder | None) -> None:
    """Record that a resumed run is under way, with its new budgets and its data's new place."""
    if folder and (folder.manifest.result or plan.settings() != folder.manifest.settings):
        folder.record(settings=plan.settings(), data=data_of(plan.task), result=None)
