"""The commands that read runs' folders: `report` and `compare`."""

from typing import Annotated

from typer import Argument, Option

import ngage
from ngage.cli import parameters as p
from ngage.storage import to_json

Folders = Annotated[list[str], Argument(metavar="DIR...", help="Runs, or series.")]


def report(
    folders: Folders,
    out: Annotated[
        str | None,
        Option(
            metavar="FILE", help="The page. Default: DIR/report.html; for several, comparison.html."
        ),
    ] = None,
    as_json: p.Json = False,
) -> None:
    """Explain a run, or compare several, on one HTML page that works offline."""
    path = ngage.write_report(folders, out)
    print(to_json({"report": str(path)}) if as_json else f"Wrote {path}")


def compare(
    folders: Folders,
    csv: Annotated[str | None, Option(metavar="FILE", help="Write the figures as CSV.")] = None,
    latex: Annotated[str | None, Option(metavar="FILE", help="Write the tables as LaTeX.")] = None,
    plot: Annotated[
        str | None, Option(metavar="FILE", help="Draw fitness by evaluations: .png, .svg or .pdf.")
    ] = None,
    as_json: p.Json = False,
) -> None:
    """Set runs side by side, and test each against the first."""
    comparison = ngage.compare(*folders, csv=csv, latex=latex, plot=plot)
    files = {"csv": csv, "latex": latex, "plot": plot}
    if as_json:
        print(to_json(comparison.to_dict() | files))
    else:
        print(comparison, *(f"Wrote {path}" for path in files.values() if path), sep="\n")
