"""A table as LaTeX that needs no package."""

import re

from ngage.analysis.tabulation import Table

_ESCAPES = str.maketrans(
    {each: "\\" + each for each in "&%$#_{}"}
    # After a row's \\, a bracket or a star would be read as its argument.
    | {each: "{" + each + "}" for each in "[]*`"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)
_NEGATIVE = re.compile(r"(?<![^ (])-(?=\d)")


def as_latex(table: Table) -> str:
    """A `tabular`, under the title as a comment."""
    header, *rows = (" & ".join(map(_escaped, row)) + r" \\" for row in (table.header, *table.rows))
    begin = rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}"
    body = [r"\hline", header, r"\hline", *rows, r"\hline"]
    return "\n".join([as_comment(table.title), begin, *body, r"\end{tabular}"])


def as_comment(text: str) -> str:
    return f"% {_one_line(text)}"


def _escaped(text: str) -> str:
    """Two hyphens are kept from joining into a dash, and a number gets a true minus."""
    return _NEGATIVE.sub("$-$", re.sub("-(?=-)", "-{}", _one_line(text).translate(_ESCAPES)))


def _one_line(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in text)
