"""A table as a task: regression, classification, a time series or a map."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ngage.errors import NgageError
from ngage.network import Network
from ngage.network.table_encoding import Column, TableEncoding
from ngage.tasks.assessment import Assessment
from ngage.tasks.maps import Map
from ngage.tasks.protocol import Task, TaskOptions
from ngage.tasks.supervised import Rows, Supervised
from ngage.tasks.tables.cells import folded
from ngage.tasks.tables.encoding import imputed, present_columns
from ngage.tasks.tables.preparation import Prepared, prepare_again, prepare_new
from ngage.tasks.tables.sheet import Sheet, read_sheet

_SHOWN = 8  # names in a note


class _Table(Task):
    """Adds to an assessment what only the table knows."""

    takes = ("target", "sequence")
    validation: int
    length: int
    assess_rows: Callable[[Network, int, str], Assessment]
    whole = False  # the table is new to the network, and is only there to be scored
    remarks: tuple[str, ...] = ()

    def assess(self, network: Network, up_to: int | None = None) -> Assessment:
        found = Assessment(summary="no held-out score: the network has used these rows")
        if self.validation < self.length:
            found = super().assess(network, up_to)  # type: ignore[safe-super]
        lines = [found.summary, *self.remarks]
        if self.whole and self.validation:
            overall = self.assess_rows(network, 0, "rows").summary
            lines.insert(1, f"{overall}, of which the network has used {self.validation:,}")
        return replace(found, summary="\n".join(lines))


class _SupervisedTable(_Table, Supervised):
    pass


class _MapTable(_Table, Map):
    pass


def table_task(path: Path, options: TaskOptions) -> Task:
    """Raises `NgageError`, naming the row and column, for what cannot be read without a guess."""
    network, target = options.network, options.target
    if target is not None and not isinstance(target, str):
        raise NgageError(f"target must be the name of a column, not {target!r:.60}")
    encoding = network and TableEncoding.of(network.extras, network.topology)
    whole = False
    if network and network.scaling and encoding:
        _check_same_job(encoding, options)
        sheet = read_sheet(path, encoding.header)
        prepared, same = prepare_again(
            sheet, encoding, network.scaling, options.seed, options.testing
        )
        whole = options.testing and not same
    elif options.testing:
        raise NgageError("the network has not learned from a table; train it on one first")
    else:
        sheet = read_sheet(path, [target] if target else [])
        if options.sequence and target is None:
            if len(sheet.names) > 1:
                raise sheet.error("--sequence needs --target, the column to predict")
            target = sheet.names[0]
        prepared = prepare_new(sheet, target, options.sequence, options.seed)
    task = _task(str(path), prepared)
    task.length, task.whole = len(sheet.rows), whole
    task.extras = task.extras | prepared.scaling.to_extras() | prepared.encoding.to_extras()
    task.notes = (*_describe(sheet, prepared), *dict.fromkeys(sheet.notes), *task.notes)
    if options.testing:  # a test prints its summary and no notes
        task.remarks = tuple(dict.fromkeys(sheet.notes))
    return task


def _check_same_job(encoding: TableEncoding, options: TaskOptions) -> None:
    target = encoding.target
    if options.target is not None and (not target or folded(options.target) != folded(target.name)):
        job = f"predicts '{target.name}'" if target else "is a map"
        raise NgageError(f"the network {job}; leave out --target, or evolve a new one")
    if options.sequence and not encoding.sequence:
        raise NgageError("the network did not learn from a sequence; leave out --sequence")


def _task(name: str, prepared: Prepared) -> _Table:
    encoding, scaling, inputs, targets, (order, training, validation) = prepared
    inputs = scaling.inward(imputed(inputs, scaling.inputs))[order]
    if encoding.target is None:
        return _MapTable(name, inputs, training=training, validation=validation)
    targets = scaling.outputs.standardise(targets) if scaling.outputs else targets
    return _SupervisedTable(
        name,
        Rows(inputs, targets[order]),
        training=training,
        validation=validation,
        classes=bool(encoding.target.categories),
        sequence=encoding.sequence,
    )


def _describe(sheet: Sheet, prepared: Prepared) -> Iterator[str]:
    encoding, (order, training, validation) = prepared.encoding, prepared.parts
    target, inputs = encoding.target, _listing([_named(c) for c in present_columns(encoding)])
    if target is None:
        yield f"a map of {inputs}"
    else:
        job = f"regression of '{target.name}'"
        if target.categories:
            job = f"classification of '{target.name}' into {_listing(target.categories)}"
        if encoding.sequence:
            inputs = f"its value one row earlier{' and this row of ' * bool(inputs)}{inputs}"
        yield f"{job}, from {inputs}"
    yield (
        f"rows{', in order of time' * encoding.sequence}: {training:,} for training, "
        f"{validation - training:,} for validation, {len(order) - validation:,} held out"
    )
    for place, label in enumerate((target and target.categories) or ()):
        members = prepared.targets[:, place]
        if members.any() and not members[order[:training]].any():
            rows = sheet.mention(members.nonzero()[0].tolist())
            yield f"no training row has the class '{label}' of {rows}: it is scored, not learned"
        elif members.sum() == 1:
            rows = sheet.mention(members.nonzero()[0].tolist())
            yield f"the class '{label}' is only in {rows}: it is learned, not scored"


def _named(column: Column) -> str:
    if not column.categories:
        return column.name
    return f"{column.name} (one-hot: {_listing([c or 'missing' for c in column.categories])})"


def _listing(names: Sequence[str]) -> str:
    more = f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else ""
    return ", ".join(names[:_SHOWN]) + more
