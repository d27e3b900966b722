"""The commands for writing a grammar: `grammars`, `check` and `sample`."""

from typing import Annotated, Any

from typer import Argument, Option

import ngage
from ngage.cli import parameters as p
from ngage.errors import NgageError, counted
from ngage.options import DataOptions, SampleOptions, declared
from ngage.storage import to_json


def grammars(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="The one to copy.")] = None,
    out: Annotated[
        str | None, Option(metavar="FILE", help="Where to copy it. Default: NAME.ag.")
    ] = None,
    as_json: p.Json = False,
) -> None:
    """List the bundled grammars, or copy one out to edit."""
    from ngage.grammar.library import bundled_grammars, copy_grammar

    if name is not None:
        path = copy_grammar(name, out)
        print(to_json({"grammar": str(path)}) if as_json else f"Copied {name} to {path}")
    elif out is not None:
        raise NgageError("--out needs the name of the grammar to copy")
    elif as_json:
        print(to_json({"grammars": bundled_grammars()}))
    else:
        for listed, description in bundled_grammars().items():
            print(f"{listed:<10} {description}")


@p.taking(SampleOptions, only={*declared(DataOptions), "set"} - {"seed"})
def check(
    grammar: p.GrammarArgument,
    task: Annotated[
        str | None, Option(metavar="TASK", help="Also check that it suits this task.")
    ] = None,
    as_json: p.Json = False,
    **options: Any,
) -> None:
    """Check a grammar, and point at each fault."""
    params = options.pop("set", None)
    for name in options if task is None else ():
        raise NgageError(f"--{name} describes a task, so give --task too")
    loaded = ngage.Grammar.load(grammar, set=params)
    if task is not None:
        next(ngage.sample(loaded, task, seed=0, **options))
    rules, params = len(loaded.rules), list(loaded.params)
    if as_json:
        print(to_json({"ok": True, "start": loaded.start, "rules": rules, "params": params}))
    else:
        listed = f", params {', '.join(params)}" if params else ""
        print(f"{grammar}: ok ({counted(rules, 'rule')}, start {loaded.start}{listed})")


@p.taking(SampleOptions)
def sample(
    grammar: p.GrammarArgument,
    task: p.Task = "0n1n",
    as_json: Annotated[
        bool, Option("--json", help="Changes nothing: the output is JSON anyway.")
    ] = False,
    **options: Any,
) -> None:
    """Print random networks of a grammar, as JSON, one a line."""
    for network in ngage.sample(grammar, task, **options):
        print(to_json(network.to_dict()))
