"""What a person sees of a run."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ngage.errors import counted
from ngage.runs import Progress, Result, TradeOff


@contextmanager
def live_status() -> Iterator[Callable[..., None] | None]:
    """On standard error, `show(status, *lines)` keeps a live status under the lines so far.

    In a pipe there is no `show`.
    """
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.text import Text

    console = Console(stderr=True)
    with console.status("Starting (the very first run compiles the engine)") as spinner:

        def show(status: str, *lines: str) -> None:
            for line in lines:
                console.print(Text(line, "dim"))
            spinner.update(Text(f"{status}; Ctrl-C keeps what there is so far"))

        yield show


@contextmanager
def live_progress() -> Iterator[Callable[[Progress], None] | None]:
    """A line for each new champion, above a count of the work done."""
    best = None

    def report(progress: Progress) -> None:
        nonlocal best
        line = (
            f"generation {progress.generations:>5,}   "
            f"fitness {_fitness(progress.fitness):<9}   {progress.network.topology}"
        )
        if show:
            show(_effort(progress), *[line] * (progress.network is not best))
        best = progress.network

    with live_status() as show:
        yield report if show else None


def describe(result: Result) -> str:
    verdict = {True: "Solved", False: "Not solved", None: "Finished"}[result.solved]
    why = "" if result.ending == "solved" else f" ({result.ending})"
    rows = [
        ("Network", str(result.network.topology)),
        ("Fitness", _fitness(result.fitness)),
        ("Weights", f"by {result.optimizer}"),
        ("Tested", result.assessment.summary),
        *(("Invalid", f"{counted(n, 'tree')}: {why}") for why, n in result.invalid.items()),
        *(("Note", note) for note in result.notes),
        ("Saved", str(result.path)),
        ("Front", _front(result.front)),
        ("Seed", str(result.seed)),
    ]
    lines = (f"  {label:<8} {text}" for label, text in rows)
    return "\n".join([f"{verdict}{why} after {_effort(result)}", *lines])


def _front(front: tuple[TradeOff, ...]) -> str:
    smallest, fittest = front[0], front[-1]
    where = f", in {smallest.path.parent}" if smallest.path else ""
    if len(front) == 1:
        return f"1 network, as the run saw none smaller{where}"
    return (
        f"{len(front):,} networks, from size {smallest.size:,} (fitness "
        f"{_fitness(smallest.fitness)}) to {fittest.size:,}{where}"
    )


def _fitness(value: float) -> str:
    return f"{value:.6g}"


def _effort(progress: Progress) -> str:
    return (
        f"{counted(progress.generations, 'generation')}, "
        f"{counted(progress.evaluations, 'evaluation')}, {progress.seconds:.2f} s"
    )
