"""Peers for benchmarks/series.py. Each gives (origins, horizon), and how many weights it has.

`y` has no gaps, `u` is (rows, known columns), and only the rows before `end` are learned from.
"""

from itertools import product

import numpy as np

UNITS, WARM_UP = 300, 20
LONGEST_ETS_SEASON = 24  # AutoETS takes no longer one


def auto_ets(y, u, end, origins, horizon, season):
    from statsforecast.models import AutoETS

    model = AutoETS(season_length=season if season <= LONGEST_ETS_SEASON else 1).fit(y[:end])
    forecasts = [model.forward(y[:origin], horizon)["mean"] for origin in origins]
    return np.array(forecasts), model.model_["n_params"]


def reservoir(y, u, end, origins, horizon, season):
    """An echo state network that predicts the change. The last quarter picks its settings."""
    mean, spread, middle = y[:end].mean(), y[:end].std(), end - end // 4
    y, u = (y - mean) / spread, (u - u[:end].mean(axis=0)) / u[:end].std(axis=0)
    trials = np.linspace(middle, end - horizon, 20).astype(int)
    truth = y[trials[:, np.newaxis] + np.arange(horizon)]
    grid = list(product((0.3, 1.0), (0.1, 1.0), (1e-6, 1e-2)))
    errors = [np.square(_echo(y, u, middle, trials, horizon, *g)[0] - truth).mean() for g in grid]
    forecasts, weights = _echo(y, u, end, origins, horizon, *grid[np.nanargmin(errors)])
    return forecasts * spread + mean, weights


def _echo(y, u, end, origins, horizon, leak, gain, ridge):
    from reservoirpy.nodes import Reservoir, Ridge

    units = Reservoir(UNITS, leak, 0.9, gain, input_connectivity=1.0, seed=0, bias=0.2)
    inputs = np.column_stack([np.append(y[0], y[:-1]), u])
    states, changes = units.run(inputs), (y - inputs[:, 0])[:, np.newaxis]
    read_out = Ridge(ridge=ridge).fit(states[:end], changes[:end], warmup=WARM_UP)
    forecasts = np.empty((len(origins), horizon))
    for forecast, origin in zip(forecasts, origins, strict=True):
        units.state, last = {"out": states[origin - 1]}, y[origin - 1]
        for step in range(horizon):
            state = units.step(np.append(last, u[min(origin + step, len(u) - 1)]))
            forecast[step] = last = last + read_out.step(state)[0]
    return forecasts, UNITS * (1 + inputs.shape[1] + 1) + units.W.nnz + 1
