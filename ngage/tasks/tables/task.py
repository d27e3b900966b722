"""A table as a task: regression, classification, a time series or a map."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import structs

from ngage.data.answers import table_outputs
from ngage.data.one_hot import OneHotRows, carried_forward, complete, one_hot
from ngage.data.preparation import Prepared, prepare_again, prepare_new
from ngage.data.reading import read_sheet
from ngage.data.selection import NAMING_OPTIONS, Wishes
from ngage.errors import NgageError, counted
from ngage.network import Floats, Network
from ngage.network.cells import folded
from ngage.network.table_encoding import SeriesJob, TableEncoding
from ngage.tasks.assessment import Assessment
from ngage.tasks.baselines import Baselines
from ngage.tasks.protocol import TABLE_OPTIONS, Task, TaskOptions
from ngage.tasks.row_scores import predictions_of
from ngage.tasks.rows import Rows
from ngage.tasks.som import SomTask
from ngage.tasks.supervised import MOST_DENSE, Supervised
from ngage.tasks.tables.notes import describe

_WARM_UP = 32  # steps of a sequence, or a quarter of a short one


class _Table(Task):
    """Adds to an assessment what only the table knows."""

    takes = TABLE_OPTIONS
    prepared: Prepared
    assess_rows: Callable[[Network, int, str], Assessment]
    remarks: tuple[str, ...] = ()

    def assess(self, network: Network, up_to: int | None = None) -> Assessment:
        encoding, is_known = self.prepared.encoding, self.prepared.is_known
        rows, used = len(self.prepared.inputs), self.prepared.parts.validation
        warm = min(_WARM_UP, math.ceil(rows / 4)) if encoding.sequence and not is_known else 0
        found = Assessment(summary="no held-out score: the network has used these rows")
        if (first := max(used, warm)) < rows:
            found = self.assess_rows(network, first, "held-out rows")
        lines = [found.summary]
        if used and not is_known:
            overall, *beside = self.assess_rows(network, warm, "rows").summary.split("\n")
            lines.append(f"{overall}, of which the network has used {max(0, used - warm):,}")
            lines += beside if found.held_out is None else []
        if warm > used:
            opening = counted(warm, "row")
            lines.append(f"the first {opening} only warm the state up, and are not scored")
        if names := " and ".join(f"'{target.name}'" for target in encoding.previous):
            lines.append(f"one step ahead: each prediction uses the true previous value of {names}")
        return replace(found, summary="\n".join([*lines, *self.remarks]))


class _SupervisedTable(_Table, Supervised):
    stored: Baselines | None = None

    @cached_property
    def baselines(self) -> Baselines:
        return self.stored or Baselines.fit(self, self.validation or len(self.rows.inputs))

    def finish(self, network: Network) -> Network:
        finished = super().finish(network)
        finished.extras |= self.baselines.to_extras()
        return finished

    def assess_rows(self, network: Network, first: int, called: str) -> Assessment:
        found = super().assess_rows(network, first, called)
        truth = self.prepared.targets[self.prepared.parts.order[first:]]
        plotted = predictions_of(self._outputs(network, first), truth, self.targets)
        return replace(found, predictions=plotted)

    def answers(self, network: Network, first: int) -> Floats:
        """Just as `predict` finds them, but standardised."""
        scale, outputs = self.prepared.scaling.outputs, self._outputs(network, first)
        return scale.standardise(outputs) if scale else outputs

    def _outputs(self, network: Network, first: int) -> Floats:
        table = self.prepared
        scaled = Network(network.topology, network.weights, table.scaling.to_extras())
        if table.encoding.sequence:
            return table_outputs(scaled, table.encoding, table.inputs)[first:]
        return table_outputs(scaled, table.encoding, table.inputs[table.parts.order[first:]])


class _SomTable(_Table, SomTask):
    pass


def table_task(source: object, options: TaskOptions) -> Task:
    """Raises `NgageError`, naming the row and column, for what cannot be read without a guess."""
    network, wishes = options.network, _wishes(options)
    encoding = network and TableEncoding.of(network.extras, network.topology)
    if network and network.scaling and encoding:
        _check_same_job(encoding, wishes)
        if wishes.horizon and encoding.series:  # it may be trained or tested for another
            encoding = encoding._replace(
                series=structs.replace(encoding.series, horizon=wishes.horizon)
            )
        sheet = read_sheet(source, encoding.header)
        prepared = prepare_again(sheet, encoding, network.scaling, options.seed, options.testing)
    elif options.testing:
        raise NgageError("the network has not learned from a table; train it on one first")
    else:
        sheet = read_sheet(source, wishes.target)
        prepared = prepare_new(sheet, wishes, options.seed)
    if prepared.encoding.series:
        from ngage.tasks.series.table import SeriesTable

        task: _Table | SeriesTable = SeriesTable(
            sheet, prepared, network if options.testing else None
        )
    else:
        task = _task(sheet.source, prepared)
    task.prepared = prepared
    task.extras = prepared.scaling.to_extras() | prepared.encoding.to_extras()
    if options.testing and network and isinstance(task, _SupervisedTable):
        task.stored = Baselines.of(network.extras, task)
        if not (task.stored or task.validation):
            sheet.notes.append("the baselines are fitted to these very rows, which favours them")
    if options.testing:  # a test prints its summary and no notes
        task.remarks = tuple(dict.fromkeys(sheet.notes))
    else:
        task.notes = (*describe(sheet, prepared), *dict.fromkeys(sheet.notes))
    return task


def _wishes(options: TaskOptions) -> Wishes:
    given: dict[str, Any] = {}
    for option in (*NAMING_OPTIONS, "known"):
        value = getattr(options, option)
        names = () if value is None else (value,) if isinstance(value, str) else value
        if not (isinstance(names, Sequence) and all(isinstance(name, str) for name in names)):
            raise NgageError(f"{option} must be the name of a column, or a list, not {value!r:.60}")
        given[option] = tuple(names)
    given |= {"horizon": options.horizon or 0, "simulate": options.simulate, "group": options.group}
    sequence = any((options.sequence, options.horizon, options.simulate, options.group))
    return Wishes(**given, job=options.job, sequence=sequence)


def _check_same_job(encoding: TableEncoding, wishes: Wishes) -> None:
    targets = {folded(target.name) for target in encoding.targets}
    inputs = {folded(column.name) for column in encoding.present}
    names = " and ".join(f"'{target.name}'" for target in encoding.targets)
    jobs = {"classification" if target.categories else "regression" for target in encoding.targets}
    series = encoding.series or SeriesJob()
    conflicts = {
        "horizon": wishes.horizon and not series.horizon,
        "known": set(map(folded, wishes.known)) - (inputs - set(map(folded, series.late))),
        "simulate": wishes.simulate and not series.simulate,
        "group": wishes.group and folded(wishes.group) != folded(series.group or ""),
        "target": wishes.target and set(map(folded, wishes.target)) != targets,
        "exclude": inputs.intersection(map(folded, wishes.exclude)),
        "keep": not inputs.issuperset(map(folded, wishes.keep)),
        "job": wishes.job and {wishes.job} != jobs,
        "sequence": wishes.sequence and not encoding.sequence,
    }
    if option := next((option for option in conflicts if conflicts[option]), None):
        job = f"predicts {names}" if names else "is a map"
        cure = f"leave out --{option}, or evolve a new one"
        raise NgageError(f"the network {job} as it learned to; {cure}")


def _task(name: str, prepared: Prepared) -> _Table:
    encoding, scaling, parts = prepared.encoding, prepared.scaling, prepared.parts
    values = prepared.inputs[parts.order]
    for previous in values.T[len(encoding.present) :]:  # while it learns, for speed
        previous[:] = carried_forward(previous)
    lazy = OneHotRows(values, encoding.columns, scaling.inputs)
    inputs = lazy if np.prod(lazy.shape) > MOST_DENSE else lazy[:]
    if not encoding.targets:
        return _SomTable(name, inputs, training=parts.training, validation=parts.validation)
    targets = one_hot(prepared.targets[parts.order], encoding.targets)
    targets = scaling.outputs.standardise(targets) if scaling.outputs else targets
    targets[~complete(targets)] = np.nan
    task = _SupervisedTable(
        name,
        Rows(inputs, targets),
        training=parts.training,
        validation=parts.validation,
        classes=len(encoding.targets) == 1 and bool(encoding.targets[0].categories),
        sequence=encoding.sequence,
    )
    task.targets, task.groups = encoding.targets, parts.groups
    task.is_fed_back = np.array(
        [t in encoding.previous for t in task.targets for _ in range(t.width)]
    )
    return task
