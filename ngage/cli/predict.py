"""The command `predict`."""

import csv
import json
import re
import sys
from typing import Annotated

from typer import Argument

import ngage
from ngage.cli import parameters as p

_FORMULA = re.compile(r"(?![+-]?[\d.,]+$)[=+\-@\t\r]")


def predict(
    network: p.NetworkArgument,
    file: Annotated[str, Argument(metavar="FILE", help="A CSV file with the network's inputs.")],
    as_json: p.Json = False,
) -> None:
    """Print a network's answer for each row of a file, as CSV."""
    prediction = ngage.predict(network, file)
    if as_json:
        print(json.dumps(prediction.to_dict()))
        return
    for note in prediction.notes:
        print(f"Note: {note}", file=sys.stderr)
    rows = (entry if isinstance(entry, list) else [entry] for entry in prediction.outputs)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerows(map(_inert, row) for row in [prediction.names, *rows])


def _inert(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
