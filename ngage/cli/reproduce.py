"""The command that runs the published experiments."""

from typing import Annotated

import typer

from ngage.cli import parameters as p
from ngage.cli.commands import finish


def reproduce(
    experiment: Annotated[
        str,
        typer.Argument(
            metavar="EXPERIMENT", help="table1, bptt, table3, table4, figures or ngage."
        ),
    ],
    runs: Annotated[
        int | None,
        typer.Option(metavar="N", help="For each cell. Default: as in the paper; 30 for ngage."),
    ] = None,
    seed: p.Seed = None,
    out: p.Out = None,
    single_round: Annotated[
        bool, typer.Option("--single-round", help="Score one string of each length, not three.")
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

    finish(run, str, as_json)
