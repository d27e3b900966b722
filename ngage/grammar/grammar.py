"""A checked grammar."""

import contextlib
import math
from collections.abc import Mapping, Sequence
from functools import partial
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from ngage.errors import NgageError, suggestion
from ngage.grammar.collector import collector_paused
from ngage.grammar.compiler import files
from ngage.grammar.compiler.circularity import check_circularity
from ngage.grammar.compiler.early_attributes import find_early
from ngage.grammar.compiler.files import SourceFile
from ngage.grammar.compiler.parser import parse
from ngage.grammar.compiler.resolution import resolve
from ngage.grammar.compiler.syntax import File
from ngage.grammar.compiler.typecheck import check_types
from ngage.grammar.compiler.weight_flow import follow_weights
from ngage.grammar.derivation.probing import probe
from ngage.grammar.diagnostics import Fault, GrammarError
from ngage.grammar.family import Family, TaskShape
from ngage.grammar.limits import MAX_FILE_BYTES
from ngage.grammar.values import Plain, Type, type_of
from ngage.network import Activation
from ngage.notebook import ShownInNotebooks

Params = Mapping[str, float | bool | str]


class _AnyTask(NamedTuple):
    inputs: int
    outputs: int
    activation: Activation
    any_outputs: bool = False


# At load the task is unknown. A fault that is the same for all of these is not the task's doing.
_ANY_TASKS = (
    _AnyTask(1, 1, Activation.LOGISTIC),
    _AnyTask(2, 3, Activation.LINEAR),
    _AnyTask(784, 24, Activation.TANH),
)
_WORDS: dict[str, Plain] = {"true": True, "false": False} | {a.value: a for a in Activation}


class Grammar(ShownInNotebooks):
    """The text of a `.ag` file and its imports, checked. Raises `GrammarError` for any fault.

    `path` names the text in messages, and its folder is where imports are looked for.
    `set` overrides params, as `--set` does.
    """

    @collector_paused()
    def __init__(
        self, text: str, path: str | PathLike[str] = "<text>", *, set: Params | None = None
    ) -> None:
        if len(text) > MAX_FILE_BYTES:
            raise GrammarError(f"{path}: the text is past the size limit of 1 MB for a grammar")
        self._check(*files.gather(text.removeprefix("\ufeff"), Path(path)), set)

    def _check(self, sources: list[SourceFile], parsed: list[File], set: Params | None) -> None:
        self.sources, self.path = sources, Path(sources[0].name)
        self._resolved = resolve(files.merge(sources, parsed))
        self.start, self.rules = self._resolved.start, self._resolved.rules
        check_circularity(self.rules)
        types = check_types(self._resolved)
        follow_weights(self.rules)
        self._resolved = self._resolved._replace(early=find_early(self.rules))
        self.params = {name: kind for name, kind in types.items() if name.isidentifier()}
        self.set = self._convert(set or {})
        self._check_for_any_task()

    @classmethod
    def load(cls, grammar: str | PathLike[str], *, set: Params | None = None) -> Grammar:
        """Read a file, or a bundled grammar by its name."""
        path = files.locate(grammar)
        return cls(files.read(path), path, set=set)

    @classmethod
    @collector_paused()
    def of(cls, sources: Sequence[SourceFile], *, set: Params | None = None) -> Grammar:
        """The grammar whose `sources` these were. No file is read."""
        grammar = cls.__new__(cls)
        grammar._check(list(sources), [parse(text, name) for name, text, _ in sources], set)
        return grammar

    def family(self, task: TaskShape, set: Params | None = None) -> Family:
        """The networks that this grammar describes for a task."""
        return Family(self._resolved, task, self.set | self._convert(set or {}))

    def _check_for_any_task(self) -> None:
        faults: list[Fault] = []
        for task in _ANY_TASKS:
            try:
                probe(self.family(task))
            except Fault as fault:
                if fault.limit and not faults:  # a wider task would only pass it by more
                    raise
                faults.append(fault)
                if fault.gist == faults[0].gist:
                    continue
            return
        raise faults[0]

    def _convert(self, given: Params) -> dict[str, Plain]:
        if not isinstance(given, Mapping):
            raise NgageError(
                f"set must map params to values, such as {{'units': 2}}, not {given!r}"
            )
        converted = {}
        for name, value in given.items():
            if name not in self.params:
                hint = suggestion(str(name), self.params) or "; it has none" * (not self.params)
                raise NgageError(f"{self.path} has no param '{name}'{hint}")
            converted[name] = _convert(name, value, self.params[name])
        return converted

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self).of, set=self.set), (self.sources,)

    def __repr__(self) -> str:
        return f"<Grammar {self.path}: {len(self.rules)} rules>"


def _convert(name: str, given: object, expected: Type) -> Plain:
    value = _WORDS.get(given.strip().lower()) if isinstance(given, str) else None
    if isinstance(given, bool):
        value = given
    elif value is None and isinstance(given, str | Real):
        with contextlib.suppress(ValueError, OverflowError):
            value = float(given) if math.isfinite(float(given)) else None
    if value is None or type_of(value) is not expected:
        hint = suggestion(str(given), Activation) if expected is Type.ACTIVATION else ""
        raise NgageError(f"the param '{name}' must be {expected.value}, not {given!r}{hint}")
    return value
