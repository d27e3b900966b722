"""States and eigenvalues as text."""

from collections.abc import Iterable


def listed(values: Iterable[complex], at_each_end: int = 4) -> str:
    """`0.5, -1+2i`. A long list loses its middle, as the extreme eigenvalues lie at its ends."""
    texts = [f"{v.real + 0:.6g}" + (f"{v.imag:+.6g}i" if v.imag else "") for v in values]
    if len(texts) > 2 * at_each_end:
        texts[at_each_end:-at_each_end] = ["..."]
    return ", ".join(texts)
