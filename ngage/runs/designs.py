"""The designs that a run starts from, and the one that a run has ended with."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ngage.designs.design import Data, Design, record_of
from ngage.designs.sources import design_of, read_source
from ngage.errors import NgageError
from ngage.grammar import Grammar
from ngage.network import Network, NetworkLike
from ngage.runs.manifest import MANIFEST
from ngage.runs.result import FRONT
from ngage.runs.stored import StoredRun


def design_from(source: NetworkLike, grammar: Grammar | None = None) -> Design:
    found = read_source(source)
    if isinstance(found, Design):
        return found
    if record_of(found).names is None and (run := run_of(source)) and run.grammar:
        grammar = run.own_grammar()
    return design_of(found, grammar)


def run_of(network: NetworkLike) -> StoredRun | None:
    """The run that is meant, or in whose folder the network lies."""
    if isinstance(network, Network):
        return None
    path = Path(network)
    folder = path if os.path.isdir(path) else path.parent
    folder = folder.parent if folder.name == FRONT else folder
    return StoredRun.open(folder) if os.path.isfile(folder / MANIFEST) else None


def common_data(designs: Sequence[Design]) -> Data | None:
    """Rows that one design has learned from must not be held out to test another's children."""

    def split(data: Data) -> Any:
        return data.extras.get("table", {}).get("split")

    records = [design.data for design in designs if design.data]
    if any(split(data) != split(records[0]) for data in records):
        raise NgageError(
            "the sources of --from have learned from different rows, so a held-out score would "
            "not be true; start from one, or evolve them all with the same --data-seed"
        )
    return records[0] if records else None
