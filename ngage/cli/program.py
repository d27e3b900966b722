"""The program, with its commands in the order that `--help` lists them."""

from typing import Annotated

import typer

import ngage
from ngage.cli import analysis, designs, folders, grammars, networks, searching
from ngage.cli.parameters import GroupedCommand

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"ngage {ngage.__version__}")
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Evolve small neural networks from a grammar. Try: ngage evolve scn"""


for _name, _command in {
    "evolve": searching.evolve,
    "train": searching.train,
    "resume": searching.resume,
    "test": networks.assess,
    "predict": networks.predict,
    "play": networks.play,
    "export": networks.export,
    "tree": designs.tree,
    "rebuild": designs.rebuild,
    "prune": designs.prune,
    "analyze": analysis.analyze,
    "draw": analysis.draw,
    "prove": analysis.prove,
    "report": folders.report,
    "compare": folders.compare,
    "grammars": grammars.grammars,
    "check": grammars.check,
    "sample": grammars.sample,
    "reproduce": searching.reproduce,
}.items():
    app.command(_name, cls=GroupedCommand)(_command)  # type: ignore[type-var]
