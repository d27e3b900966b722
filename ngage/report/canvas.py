"""A figure on its way to a file."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from ngage.errors import NgageError

FORMATS = ("png", "svg", "pdf")


@contextmanager
def canvas(
    path: str | PathLike[str], size: tuple[float, float], title: str | None
) -> Iterator[Figure]:
    """A figure of `size` inches that is saved on leaving. Raises `NgageError` if it cannot be."""
    file = Path(path)
    kind = file.suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        endings = ", ".join(f".{each}" for each in FORMATS)
        raise NgageError(f"cannot draw to '{path}': the name must end in one of {endings}")
    picture = io.BytesIO()
    # Names come from users, and a $ in one is not mathematics.
    with matplotlib.rc_context({"text.parse_math": False, "text.usetex": False, "font.size": 9}):
        figure = Figure(figsize=size, dpi=130, layout="constrained")
        if title:
            figure.suptitle(printable(title, 120), fontsize=12)
        yield figure
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # it is drawn as a box
            figure.savefig(picture, format=kind)
    try:
        file.write_bytes(picture.getvalue())
    except OSError as error:
        raise NgageError(f"cannot write {path}: {error.strerror}") from None


def printable(text: str, most: int) -> str:
    """A user's text, cut to `most` characters, without those that no file format can hold."""
    text = "".join(each if each.isprintable() else " " for each in text)
    return text if len(text) <= most else text[: most - 1] + "…"
