"""A network's answers for the rows of a file, in the user's own units and labels."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ngage.errors import as_path, counted
from ngage.network import Floats, Network
from ngage.network.scaling import Scale
from ngage.network.table_encoding import Column, TableEncoding
from ngage.tasks.tables import encoding as tables
from ngage.tasks.tables.numbers import read_numbers
from ngage.tasks.tables.sheet import Sheet, read_sheet


@dataclass(frozen=True, kw_only=True)
class Prediction:
    outputs: list[Any]  # for each row a number, a label, a map's unit, or a list of numbers
    names: tuple[str, ...]  # of what an entry holds
    notes: tuple[str, ...]  # what the user should know about how the file was read

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"outputs": self.outputs, "notes": list(self.notes)}


def predict(network: Network | str | PathLike[str], file: str | PathLike[str]) -> Prediction:
    """Run a network on each row of a CSV file. Raises `NgageError` for bad input.

    A network that learned from a table finds its columns by name. Any other takes one column of
    numbers for each input.
    """
    network = network if isinstance(network, Network) else Network.load(network)
    path = as_path(file, "a table's path")
    encoding = TableEncoding.of(network.extras, network.topology)
    if encoding is None or network.scaling is None:
        return _predict_plain(network, path)
    sheet, target = read_sheet(path, encoding.header), encoding.target
    tables.name_columns(sheet, encoding)
    blocks = [tables.encode(sheet, column) for column in tables.present_columns(encoding)]
    inputs, scale = tables.join_inputs(sheet, encoding, blocks), network.scaling.inputs
    if target and encoding.sequence:
        outputs = _forecast(network, sheet, target, inputs, scale)
    else:
        outputs = network.run(tables.imputed(inputs, scale), resets=np.arange(len(inputs)))
    _check_finite(sheet, outputs)
    if target is None:
        answers = outputs.argmax(axis=1).tolist()
    elif target.categories:
        answers = [target.categories[winner] for winner in outputs.argmax(axis=1)]
    else:
        answers = outputs[:, 0].tolist()
    names = (target.name if target else "unit",)
    return Prediction(outputs=answers, names=names, notes=tuple(sheet.notes))


def _forecast(
    network: Network, sheet: Sheet, target: Column, inputs: Floats, scale: Scale
) -> Floats:
    """One step ahead. Where the file lacks the target, the network's own answer stands in."""
    targets = np.full((len(inputs), target.width), np.nan)
    if not inputs.size or sheet.find(target.name) is not None:
        targets = tables.encode_target(sheet, target)
    rows = tables.imputed(tables.with_previous(inputs, targets), scale)
    if not (lacking := tables.unknown(targets[:-1])):
        return network.run(rows)
    sheet.notes.append(
        f"'{target.name}' has no value in {sheet.mention(lacking)}: went on from the prediction"
    )
    own = network.with_weights(network.weights)  # the caller's keeps its state
    outputs = np.empty_like(targets)
    for step, row in enumerate(rows):
        if step and np.isnan(targets[step - 1, 0]):
            last = outputs[step - 1]
            one_hot = np.arange(target.width) == last.argmax()
            row[-target.width :] = one_hot if target.categories else last
        with np.errstate(all="ignore"):
            outputs[step] = own.step(row)
    return outputs


def _predict_plain(network: Network, path: Path) -> Prediction:
    sheet, width = read_sheet(path), len(network.topology.inputs)
    if len(sheet.names) != width:
        raise sheet.error(
            f"the file has {counted(len(sheet.names), 'column')}, but the network has "
            f"{counted(width, 'input')} and no names for them; give one column for each"
        )
    inputs = np.column_stack([read_numbers(sheet, i).checked(sheet, i) for i in range(width)])
    for row, column in np.argwhere(np.isnan(inputs))[:1]:
        raise sheet.cell_error(row, column, "is no value, and this network has none to stand in")
    apart = network.extras.get("sequence") is False
    if not apart and any(d for c in network.topology.connections for _, d in c.sources):
        sheet.notes.append("the rows are steps in time, from the network's initial state")
    outputs = network.run(inputs, resets=np.arange(len(inputs) if apart else 0))
    _check_finite(sheet, outputs)
    count, notes = outputs.shape[1], tuple(sheet.notes)
    if count == 1:
        return Prediction(outputs=outputs[:, 0].tolist(), names=("output",), notes=notes)
    names = tuple(f"output {index + 1}" for index in range(count))
    return Prediction(outputs=outputs.tolist(), names=names, notes=notes)


def _check_finite(sheet: Sheet, outputs: Floats) -> None:
    if len(rows := np.flatnonzero(~np.isfinite(outputs).all(axis=1))):
        raise sheet.error(f"the network's output overflows in {sheet.mention(rows.tolist())}")
