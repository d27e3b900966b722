"""The commands that search: `evolve`, `train`, `resume` and `reproduce`."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any

from typer import Argument, Exit, Option

import ngage
from ngage.cli import parameters as p
from ngage.errors import NgageError, OutageError, flag
from ngage.interrupts import INTERRUPTED
from ngage.options import EVOLVE, RESUME, TRAIN, RunOptions, declared
from ngage.storage import to_json


@p.taking(*EVOLVE)
def evolve(
    grammar: Annotated[
        str | None,
        Argument(metavar="GRAMMAR", help="A .ag file or a bundled name. Default: by the task."),
    ] = None,
    task: p.Task = "0n1n",
    as_json: p.Json = False,
    **options: Any,
) -> None:
    """Evolve topologies and weights, and save the best network, by default under runs/."""
    _search(ngage.evolve, grammar, task, as_json, options)


@p.taking(*TRAIN)
def train(
    network: p.NetworkArgument, task: p.OwnTask = None, as_json: p.Json = False, **options: Any
) -> None:
    """Search the weights of one network, and save the best, by default under runs/."""
    _search(ngage.train, network, task, as_json, options)


@p.taking(*RESUME, only=declared(*RESUME).keys() - {"optimizer"})
def resume(
    folder: p.FolderArgument,
    task: Annotated[str | None, Option(metavar="FILE", help="Where the run's data is now.")] = None,
    optimizer: Annotated[
        str | None, Option(metavar="FILE:NAME", help="Where your own optimiser is now.")
    ] = None,
    as_json: p.Json = False,
    **options: Any,
) -> None:
    """Go on with a run that was stopped, or give it more time or larger totals."""
    from ngage.cli.display import describe, live_progress, live_status

    def search() -> Any:
        with live_progress() as show:
            return ngage.resume(folder, task, optimizer=optimizer, on_progress=show, **options)

    def experiment() -> Any:
        from cfl import experiments

        given = options | {"task": task, "optimizer": optimizer, "workers": None}
        for name in (name for name in sorted(given) if given[name] is not None):
            raise NgageError(f"an experiment resumes as it began, without {flag(name)}")
        with live_status() as show:
            return experiments.resume(folder, on_progress=show, **options)

    if ngage.StoredRun.open(folder).settings["command"].startswith("reproduce "):
        _finish(experiment, str, as_json)
    _finish(search, describe, as_json)


@p.taking(RunOptions, only=("seed", "out", "workers"))
def reproduce(
    experiment: Annotated[
        str,
        Argument(metavar="EXPERIMENT", help="table1, bptt, table3, table4, figures or ngage."),
    ],
    runs: Annotated[
        int | None,
        Option(metavar="N", help="For each cell. Default: as in the paper; 30 for ngage."),
    ] = None,
    single_round: Annotated[
        bool, Option("--single-round", help="Score one string of each length, not three.")
    ] = False,
    as_json: p.Json = False,
    **options: Any,
) -> None:
    """Run a published experiment beside its own figures, or the study of NGAGE's conjectures."""
    from cfl import experiments
    from ngage.cli.display import live_status
    from ngage.runs.folder import NewFolder

    def run() -> experiments.Findings:
        with live_status() as show:
            options.setdefault("out", NewFolder(experiment))
            return experiments.reproduce(
                experiment, runs=runs, single_round=single_round, on_progress=show, **options
            )

    _finish(run, str, as_json)


def _search(
    verb: Callable[..., Any],
    source: str | None,
    task: str | None,
    as_json: bool,
    options: dict[str, Any],
) -> None:
    from ngage.cli.display import describe, live_progress
    from ngage.runs.folder import NewFolder

    def run() -> Any:
        with live_progress() as show:
            out = NewFolder(source or "evolve")
            return verb(source, task, on_progress=show, **{"out": out} | options)

    _finish(run, describe, as_json)


def _finish(run: Callable[[], Any], describe: Callable[[Any], str], as_json: bool) -> None:
    """Run a long job and print its result, or after Ctrl-C what it has so far."""

    def show(result: Any) -> None:
        print(to_json(result.to_dict()) if as_json else describe(result), flush=True)

    try:
        result = run()
    except ngage.Interrupted as interruption:
        with suppress(OutageError):  # after SIGHUP the terminal may be gone
            show(interruption.result)
        raise Exit(INTERRUPTED) from None
    except KeyboardInterrupt as interruption:
        notes = getattr(interruption, "__notes__", ["the run has no result yet"])
        print("interrupted", *notes, sep="; ", file=sys.stderr)
        raise Exit(INTERRUPTED) from None
    show(result)
    raise Exit
