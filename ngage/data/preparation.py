"""From a sheet to encoded and split rows: afresh, or as a network's own table was."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ngage.data import columns, splitting
from ngage.data.chronology import order_series, order_table
from ngage.data.copies import groups_of_copies
from ngage.data.encoding import (
    encode_inputs,
    encode_targets,
    name_columns,
    side_by_side,
    with_previous,
)
from ngage.data.one_hot import blocks, fit_scale, one_hot, varies
from ngage.data.selection import Selection, Wishes
from ngage.data.sheet import Sheet
from ngage.data.splitting import Hashes, Parts, Strata
from ngage.errors import NgageError, counted
from ngage.network import Floats, Integers
from ngage.network.scaling import Scaling
from ngage.network.table_encoding import Column, Split, TableEncoding

FEWEST_ROWS = 5


class Prepared(NamedTuple):
    encoding: TableEncoding
    scaling: Scaling
    inputs: Floats  # a value for each of the encoding's columns, in the sheet's order
    targets: Floats  # likewise; only a sequence has rows that lack them
    parts: Parts
    is_known: bool = True  # whether these are the rows that the encoding's split was made for


def prepare_new(sheet: Sheet, wishes: Wishes, seed: int) -> Prepared:
    """Whatever is fitted, is fitted to the training rows alone."""
    _check_length(sheet, len(sheet.rows))
    sequence, (places, excluded, kept) = wishes.sequence, wishes.places(sheet)
    if sequence and not places:
        if len(sheet.names) > 1:
            raise sheet.error("--sequence needs --target, the column to predict")
        places = [0]
    others = [place for place in range(len(sheet.names)) if place not in places + excluded]
    time = order_series(sheet, places + excluded) if sequence else order_table(sheet, others)
    read = [columns.read_target(sheet, place, wishes.job) for place in places]
    targets = tuple(target for target, _ in read)
    answers, known = _labelled(sheet, targets, side_by_side(sheet, [v for _, v in read]), sequence)
    _check_length(sheet, len(known))

    left_out = dict.fromkeys(excluded, "excluded")
    if sequence and time and time[0].dates != "%b":
        left_out[sheet.require(time[0].name)] = "the time"
    selection = Selection(sheet, places, left_out, kept, sequence)
    values = side_by_side(sheet, list(selection.inputs.values()))
    strata = None if sequence else _strata(sheet, values, list(selection.inputs), answers, targets)
    held = splitting.hold_out(strata, seed, np.ones(len(known), bool))
    parts = _among_all(splitting.part(strata, seed, held), known, len(answers))
    training = parts.order[: parts.training]
    for target, each in zip(targets, answers.T, strict=True):
        if not varies(each[training]):
            raise sheet.error(
                f"the target '{target.name}' is the same in every training row, "
                "so there is nothing to learn"
            )
    selection.fit(training)
    # A label is never its own input: it is not known for the rows that are to be labelled.
    numeric = tuple(target for target in targets if not target.categories)
    chosen = (*selection.inputs, *numeric * sequence)
    if not chosen:
        if sequence and not wishes.job:
            with contextlib.suppress(NgageError):  # a few whole numbers alone are a series too
                return prepare_new(sheet, replace(wishes, job=columns.REGRESSION), seed)
        raise _nothing_left(selection, sequence)
    if selection.reasons:
        sheet.notes.append(f"left out {selection.reasons}")

    encoding = TableEncoding(sheet.names, chosen, targets, sequence, Split(context=1), time)
    values = encode_inputs(sheet, encoding, list(selection.inputs.values()))
    hashes, context = _row_hashes(encoding, values, answers, known), 1
    if sequence:
        hashes = splitting.in_context(hashes, context := splitting.context_for(hashes))
    encoding = encoding._replace(split=splitting.record(seed, hashes, held, Split(context=context)))
    inputs = with_previous(values, answers, encoding)
    outputs = fit_scale(answers[training], targets, centre=False) if numeric else None
    scaling = Scaling(fit_scale(inputs[training], chosen), outputs)
    return Prepared(encoding, scaling, inputs, answers, parts)


def prepare_again(
    sheet: Sheet, encoding: TableEncoding, scaling: Scaling, seed: int, testing: bool
) -> Prepared:
    """No row that the network has used is held out, and no copy of one."""
    arrange(sheet, encoding)
    targets, sequence, split = encoding.targets, encoding.sequence, encoding.split
    answers, known = _labelled(sheet, targets, encode_targets(sheet, targets), sequence)
    values = encode_inputs(sheet, encoding)
    hashes = _hashes(encoding, values, answers, known)
    strata = None if sequence else _strata(sheet, values, encoding.present, answers, targets)
    unseen, held = splitting.never_seen(split, hashes), splitting.held_before(split, hashes)
    same = held is not None
    if held is not None:
        seed = split.seed
        sheet.notes.append("the rows are parted as when the network first learned from them")
    elif testing:
        held = np.logical_and.accumulate(unseen[::-1])[::-1] if sequence else unseen
    else:
        _check_length(sheet, len(known))
        held = splitting.hold_out(strata, seed, unseen)
        encoding = encoding._replace(split=splitting.record(seed, hashes, held, split))
        if not unseen.all():
            sheet.notes.append(f"rows that the network has used, never held out: {sum(~unseen):,}")
    if strata:
        held = held & ~np.isin(strata.groups, strata.groups[~held])
    parts = _among_all(splitting.part(strata, seed, held), known, len(answers))
    inputs = with_previous(values, answers, encoding)
    return Prepared(encoding, scaling, inputs, answers, parts, same or not testing)


def arrange(sheet: Sheet, encoding: TableEncoding) -> None:
    """Name the sheet's columns and order its rows, as those of the network's own table were."""
    name_columns(sheet, encoding)

    def places(names: Sequence[str]) -> list[int]:
        return [place for name in names if (place := sheet.find(name)) is not None]

    time = places([column.name for column in encoding.time or ()])
    if not encoding.sequence:
        order_table(sheet, time)
    elif encoding.time is not None:
        order_series(sheet, {*places(encoding.header)} - {*time}, time[:1])
    elif not _is_used_as_saved(sheet, encoding):
        try:
            order_series(sheet, places([target.name for target in encoding.targets]))
        except NgageError as doubt:  # the network may have learned from just such a file
            sheet.notes.append(f"the rows are taken in the file's order, although {doubt}")


def _is_used_as_saved(sheet: Sheet, encoding: TableEncoding) -> bool:
    """A network that does not record its time column learned from rows in the file's order."""
    if any(sheet.find(target.name) is None for target in encoding.targets):
        return False
    quiet = replace(sheet, notes=[])
    values, answers = encode_inputs(quiet, encoding), encode_targets(quiet, encoding.targets)
    hashes = _hashes(encoding, values, answers, np.flatnonzero(~np.isnan(answers[:, 0])))
    return bool((~splitting.never_seen(encoding.split, hashes)).sum() > len(hashes) / 2)


def _check_length(sheet: Sheet, rows: int) -> None:
    if rows < FEWEST_ROWS:
        raise sheet.error(
            f"only {counted(rows, 'row')} of data, from row {sheet.rows[0]}; "
            f"to train, validate and hold out takes at least {FEWEST_ROWS}"
        )


def _labelled(
    sheet: Sheet, targets: Sequence[Column], answers: Floats, sequence: bool
) -> tuple[Floats, Integers]:
    """The answers, and the rows that have them all. Only a sequence keeps the others."""
    names = " or ".join(f"'{target.name}'" for target in targets)
    lacking = np.isnan(answers).any(axis=1)
    if lacking.all():
        raise sheet.error(f"the target {names} has no values")
    if lacking.any():
        verb = "ran through, but did not learn or score," if sequence else "left out"
        sheet.notes.append(
            f"{verb} {sheet.mention(np.flatnonzero(lacking), 20)}, with no value of {names}"
        )
    if sequence:
        return answers, np.flatnonzero(~lacking)
    sheet.keep(np.flatnonzero(~lacking))
    return answers[~lacking], np.arange(len(sheet.rows))


def _among_all(parts: Parts, known: Integers, rows: int) -> Parts:
    """From parts of the `known` rows. In a sequence, the others go with the one before them."""
    if len(known) == rows:
        return parts
    starts = np.append(known, rows)
    starts[0] = 0
    order = np.arange(rows)
    return Parts(order, int(starts[parts.training]), int(starts[parts.validation]), order)


def _strata(
    sheet: Sheet,
    values: Floats,
    inputs: Sequence[Column],
    answers: Floats,
    targets: Sequence[Column],
) -> Strata:
    groups = groups_of_copies(values, inputs, answers)
    if copies := np.count_nonzero(groups != np.arange(len(groups))):
        sheet.notes.append(f"rows that repeat the inputs of another, and stay with it: {copies:,}")
    classes = [each for t, each in zip(targets, answers.T, strict=True) if t.categories]
    return Strata(classes[0].astype(int) if classes else np.zeros(len(groups), int), groups)


def _hashes(encoding: TableEncoding, values: Floats, answers: Floats, known: Integers) -> Hashes:
    hashes = _row_hashes(encoding, values, answers, known)
    return splitting.in_context(hashes, encoding.split.context) if encoding.sequence else hashes


def _row_hashes(
    encoding: TableEncoding, values: Floats, answers: Floats, known: Integers
) -> Hashes:
    columns = (*encoding.present, *encoding.targets)
    parts = (known[part] for part in blocks(len(known), sum(column.width for column in columns)))
    rows = (one_hot(np.hstack([values[part], answers[part]]), columns) for part in parts)
    return splitting.row_hashes(rows, encoding.split.context)


def _nothing_left(selection: Selection, sequence: bool) -> NgageError:
    hint = "for a time series, add --sequence"
    if sequence:
        hint = "a label is never its own input; to predict symbols from their past, give a corpus"
    elif selection.reasons:
        hint = f"left out {selection.reasons}; --keep holds a column"
    return selection.sheet.error(f"no column is left to learn from; {hint}")
