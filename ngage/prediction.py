"""A network's answers for the rows of a file or an array, in the user's own units and labels."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ngage.data.answers import run_apart, table_outputs
from ngage.data.one_hot import imputed
from ngage.errors import NgageError, counted
from ngage.network import Floats, Network, NetworkLike
from ngage.network.table_encoding import TableEncoding, spans

if TYPE_CHECKING:
    from ngage.data.sheet import Sheet


@dataclass(frozen=True, kw_only=True)
class Prediction:
    # For each row a number, a label, a map's unit, a list of those, or each class's probability.
    outputs: list[Any]
    names: tuple[str, ...]  # of what an entry holds
    notes: tuple[str, ...]  # what the user should know about how the file was read

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"outputs": self.outputs, "names": list(self.names), "notes": list(self.notes)}


def predict(network: NetworkLike, file: object, *, probabilities: bool = False) -> Prediction:
    """Run a network on each row of a table's file, a DataFrame or an array.

    In a table, a network that learned from one finds its columns by name. Any other takes one
    column of numbers for each input. An array has the inputs as `Network.run` takes them.
    With `probabilities`, a classifier gives a dict of them for each row, by class.
    Raises `NgageError` for bad input.
    """
    network = Network.of(network)
    encoding = TableEncoding.of(network.extras, network.topology)
    targets = encoding.targets if encoding else ()
    if probabilities and not (len(targets) == 1 and targets[0].categories):
        raise NgageError("--probabilities is for a network that has learned one column of classes")
    read = _predict_array if isinstance(file, np.ndarray) else _predict_table
    outputs, notes = read(network, encoding, file)
    if probabilities:
        classes = targets[0].categories or ()
        shares = np.exp(outputs - np.logaddexp.reduce(outputs, axis=1, keepdims=True)).tolist()
        answers = [dict(zip(classes, row, strict=True)) for row in shares]
        return Prediction(outputs=answers, names=classes, notes=tuple(notes))
    return _answers(outputs, encoding, notes)


def _predict_table(
    network: Network, encoding: TableEncoding | None, source: object
) -> tuple[Floats, list[str]]:
    from ngage.data.reading import read_sheet

    sheet = read_sheet(source, encoding.header if encoding else ())
    outputs = _run_table(network, sheet, encoding) if encoding else _run_plain(network, sheet)
    if rows := _not_finite(outputs):
        raise sheet.error(f"the network's output overflows in {sheet.mention(np.array(rows))}")
    if (np.diff(sheet.rows) < 0).any():
        outputs = outputs[np.argsort(sheet.rows)]
        sheet.notes.append("the answers are in the file's own order")
    return outputs, list(dict.fromkeys(sheet.notes))


def _predict_array(
    network: Network, encoding: TableEncoding | None, inputs: Any
) -> tuple[Floats, list[str]]:
    width, notes = len(network.topology.inputs), []
    if inputs.dtype.kind not in "biuf" or inputs.shape[1:] != (width,):
        raise NgageError(
            f"expected numbers of shape (rows, {width}), got {inputs.dtype} of shape {inputs.shape}"
        )
    bad_rows = _not_finite(inputs)
    if bad_rows and encoding and network.scaling and not encoding.sequence:
        inputs = imputed(inputs, network.scaling.inputs)
        notes.append("used the training rows' mean for each NaN")
        bad_rows = _not_finite(inputs)
    for row in bad_rows[:1]:
        raise NgageError(f"the array has NaN or infinity at index {row}; give a number there")
    in_time = encoding.sequence if encoding else _rows_are_steps(network)
    outputs = _run(network, inputs, in_time=in_time)
    for row in _not_finite(outputs)[:1]:
        raise NgageError(f"the network's output overflows at index {row} of the array")
    return outputs, notes


def _run_table(network: Network, sheet: "Sheet", encoding: TableEncoding) -> Floats:
    """Where a sequence lacks a previous target, the network's own answer stands in."""
    from ngage.data.encoding import encode_inputs, encode_targets, with_previous
    from ngage.data.preparation import arrange

    arrange(sheet, encoding)
    values = encode_inputs(sheet, encoding)
    answers = np.full((len(values), len(encoding.targets)), np.nan)
    for target in encoding.previous:
        each = answers[:, encoding.targets.index(target)]
        if not values.size or sheet.find(target.name) is not None:
            each[:] = encode_targets(sheet, [target])[:, 0]
        if len(lacking := np.flatnonzero(np.isnan(each[:-1]))):
            where = sheet.mention(lacking)
            sheet.notes.append(
                f"'{target.name}' has no value in {where}: went on from the prediction"
            )
    return table_outputs(network, encoding, with_previous(values, answers, encoding))


def _run_plain(network: Network, sheet: "Sheet") -> Floats:
    from ngage.data.numbers import read_numbers

    width = len(network.topology.inputs)
    if len(sheet.names) != width:
        raise sheet.error(
            f"the file has {counted(len(sheet.names), 'column')}, but the network has "
            f"{counted(width, 'input')} and no names for them; give one column for each"
        )
    inputs = np.column_stack([read_numbers(sheet, i).checked(sheet, i) for i in range(width)])
    for row, column in np.argwhere(np.isnan(inputs))[:1]:
        raise sheet.cell_error(row, column, "is no value, and this network has none to stand in")
    in_time = _rows_are_steps(network)
    if in_time and network.topology.has_delays:
        sheet.notes.append("the rows are steps in time, from the network's initial state")
    return _run(network, inputs, in_time=in_time)


def _rows_are_steps(network: Network) -> bool:
    return network.extras.get("sequence") is not False


def _run(network: Network, inputs: Floats, *, in_time: bool) -> Floats:
    return network.run(inputs) if in_time else run_apart(network, inputs)


def _not_finite(rows: Floats) -> list[int]:
    finite = np.isfinite(rows)
    # A test of the whole array is many times quicker than one of each row.
    return [] if finite.all() else np.flatnonzero(~finite.all(axis=1)).tolist()


def _answers(outputs: Floats, encoding: TableEncoding | None, notes: list[str]) -> Prediction:
    columns: dict[str, Any] = {}
    if encoding is None and outputs.shape[1] > 1:
        names = tuple(f"output {index + 1}" for index in range(outputs.shape[1]))
        return Prediction(outputs=outputs.tolist(), names=names, notes=tuple(notes))
    if encoding is None:
        columns["output"] = outputs[:, 0]
    elif not encoding.targets:
        columns["unit"] = outputs.argmax(axis=1)
    else:
        for (name, classes, *_), span in zip(
            encoding.targets, spans(encoding.targets), strict=True
        ):
            own = outputs[:, span]
            columns[name] = np.array(classes, object)[own.argmax(axis=1)] if classes else own[:, 0]
    first, *others = (column.tolist() for column in columns.values())
    rows = list(map(list, zip(first, *others, strict=True))) if others else first
    return Prediction(outputs=rows, names=tuple(columns), notes=tuple(notes))
