"""Finding a grammar and its imports, and merging what they declare."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ngage.errors import as_path, suggestion
from ngage.grammar.compiler.parser import parse
from ngage.grammar.compiler.syntax import Declaration, File, Import, Name, RuleText
from ngage.grammar.diagnostics import Fault, GrammarError, Position
from ngage.grammar.limits import MAX_FILE_BYTES
from ngage.network.graphs import reachable

# In a wheel the grammars lie inside the package, and in a checkout beside it.
_PACKAGE = Path(__file__).parents[2]
BUNDLED = (
    _PACKAGE / "grammars" if (_PACKAGE / "grammars").is_dir() else _PACKAGE.parent / "grammars"
)


class SourceFile(NamedTuple):
    """One file of a grammar. In a list of them, the main file comes first."""

    name: str  # its path, as messages give it
    text: str
    imports: tuple[int, ...]  # where in the list each of its imports is


class Merged(NamedTuple):
    """A file and all that it imports, as one."""

    start: Name
    declarations: dict[str, Declaration]
    rules: list[RuleText]


def bundled_names() -> list[str]:
    return sorted(path.stem for path in BUNDLED.glob("*.ag"))


def locate(grammar: str | os.PathLike[str]) -> Path:
    """A path as it is, or else the bundled grammar of that name."""
    name = str(as_path(grammar, "a grammar's path or name"))
    if os.path.isfile(name):
        return Path(name)
    if name.removesuffix(".ag") in bundled_names():
        return BUNDLED / f"{name.removesuffix('.ag')}.ag"
    hint = suggestion(Path(name).stem, bundled_names())
    raise GrammarError(f"'{name}' is neither a grammar file nor a bundled grammar{hint}")


def read(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise GrammarError(f"{path}: the file is past the size limit of 1 MB for a grammar")
        # A byte that is not UTF-8 does no harm in a comment, and is a syntax error elsewhere.
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise GrammarError(f"cannot read {path}: {error.strerror}") from None


def gather(text: str, path: Path) -> tuple[list[SourceFile], list[File]]:
    """A grammar's text and the files that it imports from beside `path`, as read and as parsed."""
    places, found = {path.resolve(): 0}, [(path, text)]
    sources, files = [], []
    for importer, content in found:  # grows as imports are found
        files.append(parse(content, str(importer)))
        imports = []
        for line in files[-1].imports:
            imported = _find_import(line, importer.parent)
            imports.append(places.setdefault(imported.resolve(), len(found)))
            if imports[-1] == len(found):
                found.append((imported, read(imported)))
        sources.append(SourceFile(str(importer), content, tuple(imports)))
    return sources, files


def merge(sources: Sequence[SourceFile], files: Sequence[File]) -> Merged:
    main, text = files[0], sources[0].text
    imports = {
        file: [files[place] for place in source.imports]
        for source, file in zip(sources, files, strict=True)
    }
    start = main.start or (main.rules[0].symbol if main.rules else None)
    if start is None:
        top = Position(main.name, 1, 1, text.partition("\n")[0])
        raise Fault(top, "the file has no rule of its own and no 'start', so it derives nothing")
    declarers: dict[str, list[File]] = {}
    for file in imports:
        for name in file.declarations:
            declarers.setdefault(name, []).append(file)
    declarations = {name: _winner(name, rivals, imports) for name, rivals in declarers.items()}
    return Merged(start, declarations, [rule for file in imports for rule in file.rules])


def _find_import(line: Import, folder: Path) -> Path:
    if not line.path.lower().endswith(".ag"):
        raise Fault(line.at, f"only .ag files can be imported, not '{line.path}'")
    for candidate in (folder / line.path, BUNDLED / line.path):
        if os.path.isfile(candidate):
            return candidate
    hint = suggestion(
        line.path, (file.name for at in (folder, BUNDLED) for file in at.glob("*.ag"))
    )
    raise Fault(
        line.at, f"cannot find '{line.path}' beside this file or among the bundled grammars{hint}"
    )


def _winner(name: str, rivals: list[File], imports: dict[File, list[File]]) -> Declaration:
    """An importer's declaration beats those of all that it imports; the rest must agree."""
    remaining = list(rivals)
    for file in rivals:
        if len(remaining) > 1 and file in remaining:
            beaten = set(reachable([file], imports.__getitem__)[1:])
            remaining = [rival for rival in remaining if rival not in beaten]
    first = remaining[0].declarations[name]
    for other in (file.declarations[name] for file in rivals):
        if other.keyword != first.keyword:
            raise Fault(
                first.name.at,
                f"'{name}' is declared with '{first.keyword}' here, "
                f"and with '{other.keyword}' at {other.name.at}",
            )
    for other in (file.declarations[name] for file in remaining):
        if other.value != first.value:
            raise Fault(
                other.name.at,
                f"two imports disagree on the {first.keyword} '{name}', here and at "
                f"{first.name.at}; set it in the file that imports them",
            )
    return first
