"""What a person sees of a run."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ngage.errors import counted
from ngage.runs import Progress, Result


@contextmanager
def live_progress() -> Iterator[Callable[[Progress], None] | None]:
    """On standard error, a line for each new champion, above a live count. In a pipe, nothing."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.text import Text

    console = Console(stderr=True, highlight=False)
    best = None

    with console.status("Starting (the very first run compiles the engine)") as status:

        def show(progress: Progress) -> None:
            nonlocal best
            if progress.network is not best:
                best = progress.network
                console.print(
                    f"generation {progress.generations:>5,}   "
                    f"fitness {_fitness(progress.fitness):<8}   {best.topology}",
                    style="dim",
                )
            status.update(Text(f"{_effort(progress)}; Ctrl-C keeps the best so far"))

        yield show


def describe(result: Result) -> str:
    verdict = {True: "Solved", False: "Not solved", None: "Finished"}[result.solved]
    why = "" if result.ending == "solved" else f" ({result.ending})"
    rows = [
        ("Network", str(result.network.topology)),
        ("Fitness", _fitness(result.fitness)),
        ("Tested", result.assessment.summary),
        *(("Invalid", f"{counted(n, 'tree')}: {why}") for why, n in result.invalid.items()),
        ("Saved", str(result.path)),
        ("Seed", str(result.seed)),
    ]
    lines = (f"  {label:<8} {text}" for label, text in rows)
    return "\n".join([f"{verdict}{why} after {_effort(result)}", *lines])


def _fitness(value: float) -> str:
    return f"{value:.6g}"


def _effort(progress: Progress) -> str:
    return (
        f"{counted(progress.generations, 'generation')}, "
        f"{counted(progress.evaluations, 'evaluation')}, {progress.seconds:.2f} s"
    )
