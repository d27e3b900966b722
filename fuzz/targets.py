"""For each parser: valid samples, and all that a user would do with what it accepts."""

import contextlib
import json
import pickle
import shutil
from collections.abc import Callable, Iterator
from functools import cache
from itertools import count
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

import ngage
from cfl import experiments
from cfl.tasks.corpus import read_corpus
from fuzz.mutation import mutate
from ngage import Grammar, Network, NgageError, StoredRun
from ngage.cli.display import describe
from ngage.designs import text
from ngage.grammar.compiler.files import BUNDLED, bundled_names
from ngage.tasks import find_task

CASES = Path(__file__).parents[1] / "tests" / "cases"
QUICK = {"seed": 1, "population": 2, "generations": 2, "no_stop": True, "workers": 1}
TABLE = "a,kind,y\n" + "".join(f"{n % 7}.5,{'pqr'[n % 3]},{n * n % 11}.25\n" for n in range(40))
CORPORA = ["ab\naabb\naaabbb\nab\n", "#()#\r\n\r\n##\r\n#([])é#\r\n", "\ufeff##\n0 1\n0\t1\nπλ"]
CORPORA.append("".join(f"{n:b}{',' * (n % 3)}\n" for n in range(24)))  # enough to hold some out
COUNTERS = Grammar.load("counters")

Files = dict[str, bytes]


class Target(NamedTuple):
    samples: Callable[[], Iterator[Files]]  # it may write to the current folder
    use: Callable[[Path], None]  # given a folder with a sample's files


def attempt(target: Target, samples: list[Files], case: int) -> bool:
    """Damage one file of a sample, in the folder `case`, and say whether it was accepted."""
    rng = Random(case)
    files = rng.choice(samples)
    weights = [10 if name.endswith(("run.json", ".zip", ".jsonl")) else 1 for name in files]
    [victim] = rng.choices(list(files), weights)
    shutil.rmtree("case", ignore_errors=True)
    for name, content in files.items():
        Path("case", name).parent.mkdir(parents=True, exist_ok=True)
        Path("case", name).write_bytes(mutate(name, content, rng) if name == victim else content)
    try:
        target.use(Path("case"))
    except NgageError:
        return False
    return True


def _networks() -> Iterator[Files]:
    Path("data.csv").write_text(TABLE)
    families = [
        (name, "anbn", {})
        for name in ("counters", "esn", "tdnn", "scn", "lstm", "ctrnn", "mirrored")
    ]
    families += [("layered", "data.csv", {"target": target}) for target in ("y", "kind")]
    families += [("srn", "data.csv", {"target": "y", "sequence": True})]
    for grammar, task, options in [*families, ("kohonen", "data.csv", {})]:
        for network in ngage.sample(grammar, task, seed=0, count=3, **options):
            if network.topology.size < 300:
                yield {"best.json": network.to_json().encode()}


def _use_network(folder: Path) -> None:
    network = Network.load(folder)
    network.run(np.ones((3, len(network.topology.inputs))))
    network.save(folder / "saved.json")
    assert Network.load(folder / "saved.json") == network
    pickle.dumps(network)  # as for a worker
    with contextlib.suppress(NgageError):
        ngage.tree(network)
    for suffix in ("dot", "py", "onnx"):
        ngage.export(network, out=folder / f"exported.{suffix}")
    compile((folder / "exported.py").read_bytes(), "exported.py", "exec")
    if "table" in network.extras:
        ngage.predict(network, "data.csv")
    else:
        ngage.assess(network, "anbn", up_to=2)


def _runs() -> Iterator[Files]:
    Path("data.csv").write_text(TABLE)
    Path("corpus.txt").write_text(CORPORA[0])
    learned = {"adaptation": "learned", "crossover": 0.5, "generations": 4}
    ngage.evolve("srn", "xor", out="runs/gaussian", optimizer="gaussian", **QUICK | learned)
    ngage.evolve("layered", "xor", out="runs/cma", optimizer="cma", max_nodes=5, **QUICK)
    ngage.evolve("backprop", "data.csv", target="y", out="runs/bptt", max_nodes=5, **QUICK)
    ngage.evolve("kohonen", "data.csv", out="runs/kohonen", **QUICK)
    ngage.evolve("counters", "corpus.txt", out="runs/integer", max_nodes=5, **QUICK)
    ngage.train("runs/gaussian", "xor", out="runs/train", **QUICK | {"population": 8})
    ngage.train("runs/gaussian", "xor", out="runs/series", runs=2, **QUICK | {"population": 8})
    experiments.reproduce("table1", runs=1, seed=1, workers=1, out="runs/table1")
    for folder in sorted(Path("runs").iterdir()):
        paths = sorted(path for path in folder.rglob("*.*") if path.stat().st_size)
        files = {str(path.relative_to(folder)): path.read_bytes() for path in paths}
        yield files
        killed = json.loads(files["run.json"]) | {"result": None}
        yield files | {"run.json": json.dumps(killed).encode()}


class _EnoughError(Exception):
    """Ends a run that a mutation has given a long, but lawful, budget."""


def _use_run(folder: Path) -> None:
    run, reports = StoredRun.open(folder), count()
    for name in ("network", "history", "front", "grammar", "runs", "command", "finished"):
        with contextlib.suppress(NgageError):
            repr(getattr(run, name))
    with contextlib.suppress(NgageError):
        comparison = ngage.compare(folder, "runs/train")
        str(comparison), json.dumps(comparison.to_dict())
    with contextlib.suppress(NgageError):
        describe((run.runs or [run])[0].to_result())

    def tire(_: object) -> None:
        if next(reports) >= 2:
            raise _EnoughError

    with contextlib.suppress(_EnoughError):
        if run.settings["command"].startswith("reproduce "):
            str(experiments.resume(folder, workers=1, on_progress=tire))
        elif ":" not in _task_names(run):  # such a name would be imported
            result = ngage.resume(folder, generations=6, time=1, workers=1, on_progress=tire)
            describe(result), json.dumps(result.to_dict())


def _task_names(run: StoredRun) -> str:
    names = run.settings.get("task"), run.manifest.data and run.manifest.data.task
    return " ".join(name for name in names if isinstance(name, str))


def _corpora() -> Iterator[Files]:
    return ({"corpus.txt": text.encode()} for text in CORPORA)


def _use_corpus(folder: Path) -> None:
    path = folder / "corpus.txt"
    strings, task = read_corpus(path), find_task(path)
    [network] = ngage.sample(COUNTERS, task, seed=0, max_nodes=4)
    task.assess(network)
    path.write_text("".join(f"#{string}#\n" for string in strings), encoding="utf-8")
    assert read_corpus(path) == strings


def _grammars() -> Iterator[Files]:
    paths = [BUNDLED / f"{name}.ag" for name in bundled_names()] + sorted(CASES.glob("*/*.ag"))
    return ({"mine.ag": path.read_bytes()} for path in paths)


def _use_grammar(folder: Path) -> None:
    for network in ngage.sample(folder / "mine.ag", "0n1n-onehot", seed=0, count=2):
        network.save(folder / "best.json")
        Network.load(folder).run(np.ones((2, 2)))


def _trees() -> Iterator[Files]:
    Path("data.csv").write_text(TABLE)
    ngage.evolve("neat", "data.csv", target="y", **QUICK)  # compiles, outside any case's time
    for name in ("hybrid", "convolution", "ctrnn", "hyperneat", "neat"):
        for network in ngage.sample(name, "data.csv", target="y", seed=0, count=3, max_nodes=8):
            yield {f"{name}.tree": ngage.tree(network).encode()}


def _use_tree(folder: Path) -> None:
    [path] = folder.iterdir()
    design = text.read(path.read_text(errors="replace"), path.name)
    assert text.read(text.write(design), path.name) == design
    ngage.evolve(
        _loaded(path.stem), "data.csv", target="y", from_=path, **QUICK | {"generations": 1}
    )


_loaded = cache(Grammar.load)
TARGETS = {
    "network": Target(_networks, _use_network),
    "run": Target(_runs, _use_run),
    "corpus": Target(_corpora, _use_corpus),
    "grammar": Target(_grammars, _use_grammar),
    "tree": Target(_trees, _use_tree),
}
