"""The series of benchmarks/series.py: public ones from a folder, and those of known equations."""

import lzma
from pathlib import Path

import numpy as np
import polars as pl

ROWS = 3_000


def mackey_glass(rng, delay=17, substeps=10):
    values = list(1.2 + 0.1 * rng.standard_normal(delay * substeps + 1))
    for _ in range((ROWS + 500) * substeps):
        late = values[-1 - delay * substeps]
        values.append(values[-1] + (0.2 * late / (1 + late**10) - 0.1 * values[-1]) / substeps)
    return pl.DataFrame({"y": values[::substeps][-ROWS:]})


def narma(rng, order=10):
    u, y = rng.uniform(0, 0.5, ROWS + 200), np.zeros(ROWS + 200)
    for t in range(order, len(y)):
        memory = 0.3 + 0.05 * y[t - order : t].sum()
        y[t] = memory * y[t - 1] + 1.5 * u[t - order] * u[t - 1] + 0.1
    return pl.DataFrame({"u": u[200:], "y": y[200:]})


def to_forecast(folder: Path):
    """The target is `y`, and the future of `u` is known."""
    files = {"airline": "Passengers", "co2": "co2", "sunspots": "SUNACTIVITY", "laser": "intensity"}
    found = {
        name: pl.read_csv(folder / f"{name}.csv").select(y=pl.col(target).cast(float))
        for name, target in files.items()
    }
    rng = np.random.default_rng(0)
    return found | {"mackey-glass": mackey_glass(rng), "narma-10": narma(rng)}


def to_simulate(folder: Path):
    """A record to learn from, those to test on, and the factor to the published unit."""
    box = pl.read_csv(lzma.decompress((folder / "silverbox.csv.xz").read_bytes()))
    box = box.select(u=pl.nth(0), y=pl.nth(1))
    tanks = [pl.read_csv(folder / f"tanks-{part}.csv") for part in ("train", "test")]
    return {
        "tanks": (tanks[0], tanks[1:], 1),
        "silverbox": (box[40650:105712], [box[105712:127400], box[100:40575], box[100:32100]], 1e3),
    }
