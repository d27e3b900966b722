"""Numbers, sums and long lists as text."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any


def listed(values: Iterable[complex], at_each_end: int = 4) -> str:
    """`0.5, -1+2i`. A long list loses its middle, as the extreme eigenvalues lie at its ends."""
    texts = [f"{v.real + 0:.6g}" + (f"{v.imag:+.6g}i" if v.imag else "") for v in values]
    if len(texts) > 2 * at_each_end:
        texts[at_each_end:-at_each_end] = ["..."]
    return ", ".join(texts)


def first_of(entries: Sequence[str], most: int) -> list[str]:
    more = len(entries) - most
    return [*entries[:most], *[f"  and {more:,} more, which --json lists"] * (more > 0)]


def signed_sum(
    terms: Iterable[tuple[Any, str]], number: Callable[[Any], str], times: str = " "
) -> str:
    """`-2 x + y - 1`, from weights and names. A constant's name is empty."""
    text = ""
    for weight, name in terms:
        factor = "" if name and abs(weight) == 1 else number(abs(weight))
        text += f" {'-' if weight < 0 else '+'} " + times.join(filter(None, (factor, name)))
    return "-" * text.startswith(" -") + text[3:] or "0"
