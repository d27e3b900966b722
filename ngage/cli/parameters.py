"""The arguments and options that commands share. The library checks their values."""

from typing import Annotated, Any

from typer import Argument, Option

from ngage.errors import NgageError


def _option(flag: str, metavar: str | None, text: str) -> Any:
    return Option(flag, metavar=metavar, help=text, show_default=False)


GrammarArgument = Annotated[
    str, Argument(metavar="GRAMMAR", help="A .ag file, or a bundled name such as scn.")
]
NetworkArgument = Annotated[
    str, Argument(metavar="NETWORK", help="A network file, or a run's folder.")
]
FolderArgument = Annotated[str, Argument(metavar="DIR", help="A run's folder.")]
Task = Annotated[str, Option("--task", metavar="TASK", help="What the network must do.")]
OwnTask = Annotated[
    str | None, _option("--task", "TASK", "Default: the one that the network learned.")
]
Target = Annotated[
    list[str] | None, _option("--target", "COLUMN", "A column to predict; may be repeated.")
]
Exclude = Annotated[
    list[str] | None, _option("--exclude", "COLUMN", "A column not to use; may be repeated.")
]
Keep = Annotated[
    list[str] | None, _option("--keep", "COLUMN", "A column to use that would be left out.")
]
Job = Annotated[
    str | None, _option("--job", "JOB", "classification or regression. Default: a guess.")
]
DataSeed = Annotated[
    int | None, _option("--data-seed", "N", "Splits or draws the data. Default: the seed.")
]
Sequence = Annotated[bool, _option("--sequence", None, "The table's rows are steps in time.")]
Strings = Annotated[int | None, _option("--strings", "N", "Drawn from a language. Default: 500.")]
Seed = Annotated[int | None, _option("--seed", "N", "Repeats a run. Default: a random one.")]
Set = Annotated[list[str] | None, _option("--set", "NAME=VALUE", "Sets a param; may be repeated.")]
Json = Annotated[bool, _option("--json", None, "Print only JSON on standard output.")]
Out = Annotated[
    str | None, _option("--out", "DIR", "The run's folder. Default: a new one in runs/.")
]
Trees = Annotated[int | None, _option("--population", "N", "Trees in a generation. Default: 16.")]
Vectors = Annotated[int | None, _option("--population", "N", "Weight vectors in a generation.")]
Generations = Annotated[int | None, _option("--generations", "N", "A budget in generations.")]
Evaluations = Annotated[
    int | None, _option("--evaluations", "N", "A budget in weight vectors scored.")
]
Steps = Annotated[int | None, _option("--steps", "N", "A budget in network steps.")]
Time = Annotated[float | None, _option("--time", "SECONDS", "A budget in time.")]
NoStop = Annotated[bool, _option("--no-stop", None, "Go on when solved or no longer improving.")]
Optimizer = Annotated[
    str | None, _option("--optimizer", "NAME", "For the weights. Default: the task's best.")
]
Sigma = Annotated[float | None, _option("--sigma", "S", "The size of a mutation.")]
Elite = Annotated[
    int | None, _option("--elite", "N", "Weight vectors that are kept. Default: a fifth.")
]
LearningRate = Annotated[
    float | None, _option("--learning-rate", "R", "For bptt. Default: 0.01, or 0.2 with --sgd.")
]
Truncation = Annotated[
    int | None, _option("--truncation", "N", "Steps that bptt unfolds. Default: 10.")
]
Sgd = Annotated[bool, _option("--sgd", None, "For bptt: plain gradient descent, not Adam.")]
NoRestarts = Annotated[bool, _option("--no-restarts", None, "Never restart stagnant weights.")]
Fresh = Annotated[bool, _option("--fresh", None, "Start from new weights, not the file's.")]
Workers = Annotated[int | None, _option("--workers", "N", "Threads. Default: one a core.")]
Scheduler = Annotated[
    str | None, _option("--scheduler", "ADDRESS", "A Dask scheduler, on a network that you trust.")
]
Runs = Annotated[int | None, _option("--runs", "N", "So many runs, with independent seeds.")]
Crossover = Annotated[
    float | None, _option("--crossover", "P", "The probability of crossover. Default: 0.")
]
Adaptation = Annotated[
    str | None,
    _option("--adaptation", "HOW", "Operators' probabilities: fixed (default), schedule, learned."),
]
ScaleOdds = Annotated[
    list[str] | None,
    _option("--scale-odds", "SCALE=N", "Favours coarse, medium or fine changes. Default: 1 each."),
]
SymbolOdds = Annotated[
    list[str] | None,
    _option("--symbol-odds", "SYMBOL=N", "Favours changes at a symbol. Default: 1 each."),
]
Transmission = Annotated[
    str | None,
    _option("--transmission", "FROM", "Children's weights: off, parents, population (default)."),
]
Selection = Annotated[
    str | None, _option("--selection", "BY", "Survivors: fitness (default), or nsga2 for size too.")
]
RandomSearch = Annotated[
    bool, _option("--random-search", None, "The baseline: draw every new tree from the grammar.")
]
MaxNodes = Annotated[int | None, _option("--max-nodes", "N", "The cap on a tree. Default: 200.")]
MaxNeurons = Annotated[int | None, _option("--max-neurons", "N", "Default: 1000.")]
MaxConnections = Annotated[int | None, _option("--max-connections", "N", "Default: 20000.")]


def params(
    settings: list[str] | None, flag: str = "--set", example: str = "units=2"
) -> dict[str, str]:
    """The values of a repeated NAME=VALUE option as a dict."""
    found: dict[str, str] = {}
    for setting in settings or ():
        name, equals, value = (part.strip() for part in setting.partition("="))
        if not equals:
            raise NgageError(f"{flag} takes NAME=VALUE, such as {example}, not '{setting}'")
        if found.setdefault(name, value) != value:
            raise NgageError(f"{flag} gives '{name}' two values, {found[name]} and {value}")
    return found
