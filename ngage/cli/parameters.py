"""The arguments that commands share, and the library's options as those of a command."""

import functools
import inspect
from collections.abc import Callable, Collection
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

from ngage import options
from ngage.errors import NgageError, flag

GrammarArgument = Annotated[
    str, Argument(metavar="GRAMMAR", help="A .ag file, or a bundled name such as scn.")
]
NetworkArgument = Annotated[
    str, Argument(metavar="NETWORK", help="A network file, or a run's folder.")
]
FolderArgument = Annotated[str, Argument(metavar="DIR", help="A run's folder.")]
Task = Annotated[str, Option("--task", metavar="TASK", help="What the network must do.")]
OwnTask = Annotated[
    str | None, Option("--task", metavar="TASK", help="Default: the network's own.")
]
Json = Annotated[bool, Option("--json", help="Print only JSON on standard output.")]

Command = Callable[..., None]


def taking(*holders: type, only: Collection[str] | None = None) -> Callable[[Command], Command]:
    """Give a command the options of these holders. Its `**options` gets those that are set."""
    known = options.declared(*holders)
    shown = {n: o for n, o in known.items() if o.kind.typed and (only is None or n in only)}

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def parsed(**given: Any) -> None:
            for name, option in shown.items():
                if (value := given.pop(name)) is not None and value is not False:
                    given[name] = _pairs(name, value) if option.kind.typed is dict else value
            command(**given)

        *own, _ = inspect.signature(command).parameters.values()
        added = (_parameter(name, option) for name, option in shown.items())
        parsed.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        return parsed

    return decorate


def _parameter(name: str, option: options.Option) -> inspect.Parameter:
    typed = list[str] if option.kind.typed is dict else option.kind.typed
    told = option.default is not None and typed is not bool
    declaration = Option(
        flag(name),
        metavar=option.kind.metavar,
        help=option.help + f" Default: {option.default}." * told,
        rich_help_panel=option.group,
    )
    hint, unset = (bool, False) if typed is bool else (typed | None, None)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=unset, annotation=Annotated[hint, declaration]
    )


def _pairs(option: str, settings: list[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for setting in settings:
        name, equals, value = (part.strip() for part in setting.partition("="))
        if not equals:
            raise NgageError(f"{flag(option)} takes NAME=VALUE, not '{setting}'")
        if found.setdefault(name, value) != value:
            raise NgageError(f"{flag(option)} gives '{name}' two values, {found[name]} and {value}")
    return found


class GroupedCommand(TyperCommand):
    """Typer shows groups of options only through Rich, which takes too long to load."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        groups: dict[str, list[Any]] = {title: [] for title in ("Arguments", *options.GROUPS)}
        for parameter in self.get_params(ctx):
            usual = "Arguments" if parameter.param_type_name == "argument" else options.MAIN
            if record := parameter.get_help_record(ctx):
                groups[getattr(parameter, "rich_help_panel", None) or usual].append(record)
        for title in filter(groups.__getitem__, groups):
            with formatter.section(title):
                formatter.write_dl(groups[title])
