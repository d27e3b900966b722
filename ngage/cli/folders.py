"""The commands that read runs' folders: `report` and `compare`."""

from typing import Annotated

from typer import Argument, Option

import ngage
from ngage.cli import parameters as p
from ngage.storage import to_json


def report(
    folder: p.FolderArgument,
    out: Annotated[
        str | None, Option(metavar="FILE", help="The page. Default: DIR/report.html.")
    ] = None,
    as_json: p.Json = False,
) -> None:
    """Explain a run on one HTML page that works offline."""
    path = ngage.write_report(folder, out)
    print(to_json({"report": str(path)}) if as_json else f"Wrote {path}")


def compare(
    folders: Annotated[list[str], Argument(metavar="DIR...", help="Runs, or series.")],
    as_json: p.Json = False,
) -> None:
    """Set runs side by side."""
    comparison = ngage.compare(*folders)
    print(to_json(comparison.to_dict()) if as_json else comparison)
