"""Simple models of rows with targets, to set beside a network. All is in standardised units."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from ngage.data.one_hot import blocks, gaps_filled
from ngage.data.seasons import LONGEST_SEASON, season_of
from ngage.errors import NgageError
from ngage.network import Floats, Integers
from ngage.tasks.rows import HasRows

_MOST_VALUES = 3_000_000  # that are not zero, in the rows of a fit
_MOST_LAGS = 12
_ITERATIONS = 300


class Baselines(NamedTuple):
    """The key `baselines` of a network file, with which `test` needs no training rows."""

    mean: Floats  # of each output
    linear: Floats  # (inputs, then each lag's outputs, then 1; outputs)
    lags: tuple[int, ...]  # of a series; the network's own inputs hold lag 1
    season: int  # 0 unless it is a series

    @classmethod
    def fit(cls, task: HasRows, end: int) -> Baselines:
        """To the rows before `end`."""
        targets = task.rows.targets[:end]
        rows = np.flatnonzero(~np.isnan(targets[:, 0]))
        mean = targets[rows].mean(axis=0)
        if not task.is_series:
            return cls(mean, _fit_linear(task, rows, ()), (), 0)
        season = max(2, season_of(_past(task)[:end]))
        lags = tuple(sorted({*range(2, min(_MOST_LAGS, end // 10) + 1), season, season + 1}))
        rows = rows[min(max(lags), len(rows) // 2) :][::-1]  # the latest matter most
        return cls(mean, _fit_linear(task, rows, lags), lags, season)

    @classmethod
    def of(cls, extras: Mapping[str, Any], task: HasRows) -> Baselines | None:
        """Those among a network's extra keys, if any. Raises `NgageError` if they are damaged."""
        if (entry := extras.get("baselines")) is None:
            return None
        try:
            lags, season = tuple(map(int, entry["lags"])), int(entry["season"])
            mean, linear = (np.array(entry[key], float) for key in ("mean", "linear"))
            features = task.inputs + len(lags) * task.outputs + 1
            if not all(0 <= lag <= LONGEST_SEASON + 1 for lag in (season, *lags)):
                raise ValueError("a lag is out of range")
            linear = linear.reshape(features, task.outputs)
            return cls(mean.reshape(task.outputs), linear, lags, season)
        except (LookupError, TypeError, ValueError) as error:
            raise NgageError(f'"baselines" of the network is damaged: {error!s:.100}') from None

    def to_extras(self) -> dict[str, Any]:
        entry = {key: np.array(value).tolist() for key, value in self._asdict().items()}
        return {"baselines": entry}

    def outputs(self, task: HasRows, rows: Integers) -> dict[str, Floats]:
        """Each baseline's, by its name."""
        constant = "majority class" if all(t.categories for t in task.targets) else "mean"
        found = {constant: np.tile(self.mean, (len(rows), 1))}
        parts = [part @ self.linear[:-1] for part in _features(task, rows, self.lags)]
        linear = np.concatenate(parts) + self.linear[-1]
        if not self.season:
            return found | {"linear model": linear}
        for name, lag in ("no change", 1), ("last season", self.season):
            # Labels are not known for the row before, so the constant stands in for them.
            found[name] = np.where(task.is_fed_back, _lagged(_past(task), rows, lag), self.mean)
        return found | {"linear autoregression": linear + _start(task, rows)}


def _past(task: HasRows) -> Floats:
    """The targets that later rows may use, each gap filled with the last that is known."""
    return gaps_filled(task.rows.targets) * task.is_fed_back


def _start(task: HasRows, rows: Integers) -> Floats | float:
    """A series' model gives the change, so that its penalty draws it towards no change."""
    return _lagged(_past(task), rows, 1) if task.is_series and not task.classes else 0.0


def _features(task: HasRows, rows: Integers, lags: tuple[int, ...]) -> Iterator[Floats]:
    """The inputs and the lagged targets, a block of rows at a time."""
    past = _past(task) if lags else task.rows.targets
    for part in (rows[block] for block in blocks(len(rows), task.inputs)):
        yield np.hstack([task.rows.inputs[part], *(_lagged(past, part, lag) for lag in lags)])


def _fit_linear(task: HasRows, rows: Integers, lags: tuple[int, ...]) -> Floats:
    from scipy import sparse

    parts: list[Any] = []
    for features in _features(task, rows, lags):
        if not parts:
            usual = np.median(features, axis=0)  # taking it away makes one-hot sparse
        parts.append(sparse.csr_array(np.c_[features - usual, np.ones(len(features))]))
        if sum(part.nnz for part in parts) > _MOST_VALUES:
            break
    design = sparse.vstack(parts)
    rows = rows[: design.shape[0]]
    wanted = task.rows.targets[rows] - _start(task, rows)
    weights = (fit_logistic if task.classes else _ridge)(design, wanted)
    weights[-1] -= usual @ weights[:-1]
    return weights


def _lagged(past: Floats, rows: Integers, lag: int) -> Floats:
    """Before the start of a series, its first value stands in."""
    return np.where(rows[:, np.newaxis] > 0, past[np.maximum(rows - lag, 0)], 0.0)


def _ridge(design: Any, targets: Floats) -> Floats:
    from scipy.sparse.linalg import lsmr

    rows, features = design.shape
    options = {"damp": features / rows, "atol": 1e-9, "btol": 1e-9, "maxiter": _ITERATIONS}
    return np.column_stack([lsmr(design, each, **options)[0] for each in targets.T])


def fit_logistic(design: Any, targets: Floats) -> Floats:
    """With a standard normal prior on each weight but the intercepts."""
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    shape = design.shape[1], targets.shape[1]

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(shape)
        logs = log_softmax(design @ weights, axis=1)
        gradient = design.T @ (np.exp(logs) - targets)
        gradient[:-1] += weights[:-1]
        return (weights[:-1] ** 2).sum() / 2 - (logs * targets).sum(), gradient.ravel()

    options = {"maxiter": _ITERATIONS // 3, "ftol": 1e-6}
    fit = minimize(loss, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options=options)
    return np.asarray(fit.x.reshape(shape))
