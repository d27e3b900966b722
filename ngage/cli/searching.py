"""The commands that search: `evolve`, `train`, `resume` and `reproduce`."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any

from typer import Argument, Context, Exit, Option

import ngage
from ngage.cli import INTERRUPTED
from ngage.cli import parameters as p
from ngage.errors import NgageError, OutageError, flag
from ngage.storage import to_json


def evolve(
    context: Context,
    grammar: p.GrammarArgument,
    task: p.Task = "0n1n",
    target: p.Target = None,
    exclude: p.Exclude = None,
    keep: p.Keep = None,
    job: p.Job = None,
    sequence: p.Sequence = False,
    strings: p.Strings = None,
    seed: p.Seed = None,
    data_seed: p.DataSeed = None,
    runs: p.Runs = None,
    out: p.Out = None,
    set: p.Set = None,
    population: p.Trees = None,
    generations: p.Generations = None,
    evaluations: p.Evaluations = None,
    steps: p.Steps = None,
    time: p.Time = None,
    no_stop: p.NoStop = False,
    optimizer: p.Optimizer = None,
    sigma: p.Sigma = None,
    elite: p.Elite = None,
    learning_rate: p.LearningRate = None,
    truncation: p.Truncation = None,
    sgd: p.Sgd = False,
    no_restarts: p.NoRestarts = False,
    crossover: p.Crossover = None,
    adaptation: p.Adaptation = None,
    scale_odds: p.ScaleOdds = None,
    symbol_odds: p.SymbolOdds = None,
    transmission: p.Transmission = None,
    selection: p.Selection = None,
    random_search: p.RandomSearch = False,
    max_nodes: p.MaxNodes = None,
    max_neurons: p.MaxNeurons = None,
    max_connections: p.MaxConnections = None,
    workers: p.Workers = None,
    scheduler: p.Scheduler = None,
    as_json: p.Json = False,
) -> None:
    """Evolve topologies and weights, and save the best network."""
    context.params["set"] = p.params(set)
    context.params["scale_odds"] = p.params(scale_odds, "--scale-odds", "fine=3")
    context.params["symbol_odds"] = p.params(symbol_odds, "--symbol-odds", "Layer=3")
    _search(ngage.evolve, grammar, **context.params)


def train(
    context: Context,
    network: p.NetworkArgument,
    task: p.OwnTask = None,
    target: p.Target = None,
    exclude: p.Exclude = None,
    keep: p.Keep = None,
    job: p.Job = None,
    sequence: p.Sequence = False,
    strings: p.Strings = None,
    seed: p.Seed = None,
    data_seed: p.DataSeed = None,
    runs: p.Runs = None,
    out: p.Out = None,
    fresh: p.Fresh = False,
    population: p.Vectors = None,
    generations: p.Generations = None,
    evaluations: p.Evaluations = None,
    steps: p.Steps = None,
    time: p.Time = None,
    no_stop: p.NoStop = False,
    optimizer: p.Optimizer = None,
    sigma: p.Sigma = None,
    elite: p.Elite = None,
    learning_rate: p.LearningRate = None,
    truncation: p.Truncation = None,
    sgd: p.Sgd = False,
    no_restarts: p.NoRestarts = False,
    workers: p.Workers = None,
    scheduler: p.Scheduler = None,
    as_json: p.Json = False,
) -> None:
    """Search the weights of one network, and save the best."""
    _search(ngage.train, network, **context.params)


def resume(
    context: Context,
    folder: p.FolderArgument,
    generations: Annotated[int | None, Option(metavar="N", help="A new total.")] = None,
    evaluations: Annotated[int | None, Option(metavar="N", help="A new total.")] = None,
    steps: Annotated[int | None, Option(metavar="N", help="A new total.")] = None,
    time: Annotated[float | None, Option(metavar="SECONDS", help="So much more.")] = None,
    runs: Annotated[int | None, Option(metavar="N", help="A series' new total.")] = None,
    no_stop: p.NoStop = False,
    task: Annotated[str | None, Option(metavar="FILE", help="Where the run's data is now.")] = None,
    workers: p.Workers = None,
    scheduler: p.Scheduler = None,
    as_json: p.Json = False,
) -> None:
    """Go on with a run that was stopped, or give it a larger budget."""
    from ngage.cli.display import describe, live_progress, live_status

    options = {k: v for k, v in context.params.items() if v is not None and v is not False}
    options.pop("as_json", None)

    def search() -> Any:
        with live_progress() as show:
            return ngage.resume(on_progress=show, **options)

    def experiment() -> Any:
        from cfl import experiments

        for name in sorted(options.keys() - {"folder", "workers"}):
            raise NgageError(f"an experiment resumes as it began, without {flag(name)}")
        with live_status() as show:
            return experiments.resume(on_progress=show, **options)

    if ngage.StoredRun.open(folder).settings["command"].startswith("reproduce "):
        _finish(experiment, str, as_json)
    _finish(search, describe, as_json)


def reproduce(
    experiment: Annotated[
        str,
        Argument(metavar="EXPERIMENT", help="table1, bptt, table3, table4, figures or ngage."),
    ],
    runs: Annotated[
        int | None,
        Option(metavar="N", help="For each cell. Default: as in the paper; 30 for ngage."),
    ] = None,
    seed: p.Seed = None,
    out: p.Out = None,
    single_round: Annotated[
        bool, Option("--single-round", help="Score one string of each length, not three.")
    ] = False,
    workers: p.Workers = None,
    as_json: p.Json = False,
) -> None:
    """Run a published experiment beside its own figures, or the study of NGAGE's conjectures."""
    from cfl import experiments
    from ngage.cli.display import live_status
    from ngage.runs.folder import NewFolder

    def run() -> experiments.Findings:
        with live_status() as show:
            return experiments.reproduce(
                experiment,
                runs=runs,
                seed=seed,
                workers=workers,
                single_round=single_round,
                out=NewFolder(experiment) if out is None else out,
                on_progress=show,
            )

    _finish(run, str, as_json)


def _search(
    verb: Callable[..., Any], source: str, out: str | None, as_json: bool, **options: Any
) -> None:
    from ngage.cli.display import describe, live_progress
    from ngage.runs.folder import NewFolder

    def run() -> Any:
        with live_progress() as show:
            return verb(out=NewFolder(source) if out is None else out, on_progress=show, **options)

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
