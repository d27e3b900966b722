"""What the text of one cell means. A Python export holds a copy, so it imports nothing of ours."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_MISSING = frozenset(["", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "?", "\\n"])
# Among labels these may be labels.
_MISSING_NUMBER = _MISSING | {"none", "missing", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "."}
_GROUPERS = " '\N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"
CURRENCIES = "$€£¥₹"
_DRESSED = re.compile(rf"([+-]?)([{CURRENCIES}]?)\s*([+-]?[\d.,].*?)\s?([{CURRENCIES}%]?)")
_MEASURE = re.compile(
    r"(.*?[\d.])\s?(°|(?:°|sq\.? |cu\.? )?[^\W\d_]{1,12}(?:/[^\W\d_]{1,6})?[23]?)\.?"
)
_PRICE = re.compile(r"(USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|CNY|[A-Z]{1,2}\$|Rs\.?|kr\.?)\s?(.+)")
_OTHER_MARK = {".": ",", ",": "."}
# By decimal mark: numbers with nothing else, and numbers whose digits are grouped.
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:\d+(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"
        rf"|[+-]?[1-9]\d{{0,2}}(?:[{other}{_GROUPERS}]\d{{3}})+(?:[{mark}]\d*)?"
    )
    for mark, other in _OTHER_MARK.items()
}

# These replacements, in turn, bring a time of day in lower case into the form of CLOCK.
CLOCK_SPELLINGS = (
    (r"^([12]\d{7})t?([0-2]\d)([0-5]\d)([0-5]\d)?(z)?$", r"\1 \2:\3:\4"),
    (r"^([12]\d{7}|\d{4}-\d\d-\d\d[ t])([0-2]\d)$", r"\1 \2:00"),
    (r"( \d\d?) ?([ap]m)$", r"\1:00 \2"),
    (r"(:\d\d),(\d)", r"\1.\2"),
    (r" (?:[cewm]es[tz]|bst|[a-z]{1,2}dt)$", " +01"),  # summer time, beside the zone's own
    (r"(:\d\d(?: ?[ap]m)?) (?:[a-z]{1,3}[tz]|msk)$", r"\1"),
)
# Hours, minutes, seconds, "a" or "p", and the sign, hours and minutes of a zone.
CLOCK = (
    r"t?(\d\d?):(\d\d):?(\d\d(?:\.\d+)?)? ?(?:([ap])\.?m\.?)?"
    r" ?(?:z|utc|gmt)? ?(?:([+-])(\d\d):?(\d\d)?)?"
)
# In English, German, French and Spanish.
_MONTHS = {
    "jan": "jan(?:uary?|vier|v)?|ene(?:ro)?",
    "feb": "feb(?:ruary?|rero)?|f[eé]v(?:rier|r)?",
    "mar": "m[aä]r(?:ch|zo?|s)?|mrz",
    "apr": "apr(?:il)?|a[vb]r(?:il)?",
    "may": "mayo?|mai",
    "jun": "jun(?:e|io?)?|juin",
    "jul": "jul(?:y|io?)?|juil(?:let)?",
    "aug": "aug(?:ust)?|ao[uû]t|ago(?:sto)?",
    "sep": "sep(?:ti?emb(?:er|re)|t)?",
    "oct": "o[ck]t(?:[ou]b(?:er|re))?",
    "nov": "nov(?:i?emb(?:er|re))?",
    "dec": "d[eéi][cz](?:i?emb(?:er|re))?",
}
# And these then leave only the fields of a date, with one space between them.
DATE_SPELLINGS = (
    (CLOCK, " "),
    (r"^([1-4])q", r"q\1 "),
    (r"\b(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b", " "),
    *((f"q{index + 1}", month) for index, month in enumerate(["jan", "apr", "jul", "oct"])),
    *((spellings, f" {month} ") for month, spellings in _MONTHS.items()),
    (r"(\d)(?:st|nd|rd|th|m)", r"\1 "),
    (r"(\d)w", r"\1 w"),
    (r"[-/.,_\s年月日]+", " "),
    (r"^ | $", ""),
)


class Number(NamedTuple):
    readings: dict[str, float]  # for each decimal mark under which the cell is a number
    unit: str  # a currency's sign, %, a word or nothing

    def value(self, mark: str | None) -> float:
        """Raises `ValueError` if that takes a guess."""
        values = set(self.readings.values())
        if mark is None and len(values) > 1:
            raise ValueError(
                f"could be {min(values, key=abs):g} or {max(values, key=abs):g}; write the column "
                "with no thousands separator, or add a 0 to its decimals"
            )
        return self.readings[mark] if mark in self.readings else values.pop()


def as_number(cell: str) -> Number | None:
    """`1,234` has two readings that differ, `12` two that agree, and `1,5` has one."""
    cell = cell.replace("\N{MINUS SIGN}", "-")
    if cell.endswith(")") and cell.lstrip(CURRENCIES + " ").startswith("("):  # as in accounts
        cell = "-" + cell[:-1].replace("(", "", 1)
    elif cell.endswith("-"):
        cell = f"-{cell[:-1]}"
    if not (match := _DRESSED.fullmatch(cell)):
        return None
    sign, before, digits, after = match.groups()
    bare, readings = sign + digits, {}
    for mark, other in _OTHER_MARK.items():
        if _NUMBER[mark].fullmatch(bare):
            value = float(re.sub(f"[{other}{_GROUPERS}]", "", bare).replace(",", "."))
            readings[mark] = value / 100 if after == "%" else value
    return Number(readings, before + after) if readings else None


def as_quantity(cell: str) -> Number | None:
    """A number, which may have a word for its unit. `1 Year` and `2 years` have the same."""
    if len(cell) > 100:
        return None
    if price := _PRICE.fullmatch(cell):
        number = as_number(price[2])
        return number and number._replace(unit=price[1])
    if (number := as_number(cell)) or not (match := _MEASURE.fullmatch(cell)):
        return number
    unit = match[2].lower().removesuffix("s") if len(match[2]) > 2 else match[2]
    number = as_number(match[1])
    return number and number._replace(unit=number.unit + unit)


def decimal_mark(cells: Sequence[str], others: Iterable[Sequence[str]], usual: str) -> str | None:
    """As a column's numbers show it, or else those of other columns. None if in doubt.

    `usual` is the table's delimiter, which tells what a lone point usually is.
    """
    marks, commas = _marks_shown(cells), "," in "".join(cells)
    if not marks and not commas and usual == ",":
        return "."
    marks = marks or {mark for other in others for mark in _marks_shown(other)}
    if not marks and not commas and usual != ";":
        return "."
    return marks.pop() if len(marks) == 1 else None


def _marks_shown(cells: Sequence[str]) -> set[str]:
    """The decimal marks of the numbers that can be read in only one way."""
    text, marks = "".join(cells), set[str]()
    present = ("." in text) + ("," in text)
    for cell in cells if present else ():
        if (number := as_quantity(cell)) and len(number.readings) == 1:
            marks.update(number.readings)
            if len(marks) == present:
                break
    return marks


def check_unit(found: Number, learned: str | None) -> None:
    """Raises `ValueError` unless a number can be in the unit that a network learned."""
    if learned and found.unit not in (learned, ""):
        raise ValueError(f"is not in the unit that the network learned, {learned}")
    if learned == "%" and not found.unit and abs(found.value(".")) > 2:
        raise ValueError("has no %, which the network learned; add it, or write the share")


def whole_date(form: str) -> tuple[str, str]:
    """For a `strptime` format that may lack a year or a day: text to append, and the new format."""
    added = {}
    for fields, default in ("%Y %y %G", "2000"), ("%m %b %V", "1"), ("%d %V", "1"):
        if not any(field in form for field in fields.split()):
            added[fields[:2]] = default
    if "%V" in form:  # a week starts on its Monday
        added["%u"] = "1"
    return "|".join(["", *added.values()]), "|".join([form, *added])


def digits_of(cell: str) -> tuple[float, ...]:
    return tuple(map(float, re.findall(r"\d+(?:\.\d+$)?", cell)))


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_missing_number(cell: str) -> bool:
    return cell.lower() in _MISSING_NUMBER


def folded(name: str) -> str:
    """Text without its letter case, its spare white space and its choice of code points."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def label_key(cell: str) -> str | float:
    """One category has one key: `1` and `1.0`, `Red` and `red`, but not `Aa` and `AA`."""
    if is_missing(cell):
        return ""
    if re.fullmatch(r"[+-]?\d{1,15}(?:[.,]0\d?)?|[+-]?\d\.\d+[eE]\+\d+", cell):
        return float(cell.replace(",", "."))
    is_word = len(cell) > 2 or cell.lower() in ("no", "ok", "on")
    return folded(cell).removesuffix(".") if is_word else cell
