"""The command for the bundled grammars."""

import json
from typing import Annotated

import typer

from ngage.cli import parameters as p
from ngage.errors import NgageError


def grammars(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="The one to copy.")] = None,
    out: Annotated[
        str | None, typer.Option(metavar="FILE", help="Where to copy it. Default: NAME.ag.")
    ] = None,
    as_json: p.Json = False,
) -> None:
    """List the bundled grammars, or copy one out to edit."""
    from ngage.grammar.library import bundled_grammars, copy_grammar

    if name is not None:
        path = copy_grammar(name, out)
        print(json.dumps({"grammar": str(path)}) if as_json else f"Copied {name} to {path}")
    elif out is not None:
        raise NgageError("--out needs the name of the grammar to copy")
    elif as_json:
        print(json.dumps({"grammars": bundled_grammars()}))
    else:
        for listed, description in bundled_grammars().items():
            print(f"{listed:<10} {description}")
