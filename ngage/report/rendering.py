"""The templates, in which everything is escaped unless it is a picture."""

from pathlib import PurePath
from typing import Any

import jinja2

from ngage.analysis.column_use import describe_use
from ngage.analysis.text import listed
from ngage.errors import counted


def _number(value: Any) -> str:
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:,.6g}"
    return str(value)


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("ngage.report"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"number": _number, "listed": listed, "counted": counted}
_TEMPLATES.filters["describe_use"] = describe_use
_TEMPLATES.filters["file_name"] = lambda path: PurePath(path).name


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)
