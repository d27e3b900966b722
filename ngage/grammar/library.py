"""The bundled grammars, to list and to copy."""

from os import PathLike
from pathlib import Path

from ngage.errors import NgageError, as_path, suggestion
from ngage.grammar.compiler.files import BUNDLED, bundled_names, read


def bundled_grammars() -> dict[str, str]:
    """Each name, with the first line of its opening comment."""
    return {
        name: read(BUNDLED / f"{name}.ag").partition("\n")[0].lstrip("# ")
        for name in bundled_names()
    }


def copy_grammar(name: str, out: str | PathLike[str] | None = None) -> Path:
    """Copy a bundled grammar to `out`, a new file or a folder; by default, the current folder."""
    name = name.removesuffix(".ag")
    if name not in bundled_names():
        raise NgageError(f"there is no bundled grammar '{name}'{suggestion(name, bundled_names())}")
    path = Path() if out is None else as_path(out, "a path for --out")
    try:
        path = path / f"{name}.ag" if path.is_dir() else path
        with path.open("xb") as copy:
            copy.write((BUNDLED / f"{name}.ag").read_bytes())
    except OSError as error:
        raise NgageError(f"cannot write {path}: {error.strerror}; choose another --out") from None
    return path
