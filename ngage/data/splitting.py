"""Which rows teach a network, which judge it, and which are held out."""

import hashlib
import zlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ngage.network import Floats, Integers, Mask
from ngage.network.table_encoding import Split

Hashes = NDArray[np.uint32]
_HASH = np.dtype("<u4")
_MOST_CONTEXT = 16


class Parts(NamedTuple):
    order: Integers  # the rows: those for training, for validation, and then those held out
    training: int  # where each of the first two parts ends
    validation: int
    groups: Integers  # for each row of `order`, a number that only its copies share


class Strata(NamedTuple):
    """For rows that stand alone."""

    classes: Integers  # each is shared out in proportion
    groups: Integers  # for each row, the first that it must stay with


def hold_out(strata: Strata | None, seed: int, unseen: Mask) -> Mask:
    """A fifth of the rows, or as many as are unseen. With no strata, the last of a sequence."""
    held = np.zeros_like(unseen)
    if strata is None:
        start = len(held) - round(len(held) / 5)
        held[max(start, np.flatnonzero(~unseen).max(initial=-1) + 1) :] = True
        return held
    firsts = np.flatnonzero(strata.groups == np.arange(len(held)))
    free = firsts[~np.isin(firsts, strata.groups[~unseen])]
    count, rng = round(len(firsts) / 5), np.random.default_rng([seed, 0])
    held[free[_draw(strata.classes[free], count, rng)]] = True
    return held[strata.groups]


def part(strata: Strata | None, seed: int, held: Mask) -> Parts:
    """A quarter of the rows that are not held out are for validation."""
    rest = np.flatnonzero(~held)
    count = round(len(rest) / 4)
    if strata is not None:
        firsts, rng = rest[strata.groups[rest] == rest], np.random.default_rng([seed, 1])
        judges = _draw(strata.classes[firsts], round(len(firsts) / 4), rng)
        shuffled = [rng.permutation(np.delete(firsts, judges)), rng.permutation(firsts[judges])]
        places = np.empty(len(held), int)
        places[np.concatenate(shuffled)] = np.arange(len(firsts))
        count = int(np.count_nonzero(places[strata.groups[rest]] >= len(shuffled[0])))
        rest = rest[np.argsort(places[strata.groups[rest]], kind="stable")]
    order = np.concatenate([rest, np.flatnonzero(held)])
    return Parts(order, len(rest) - count, len(rest), strata.groups[order] if strata else order)


def row_hashes(blocks: Iterable[Floats], context: int) -> Hashes:
    """Of the rows, a block at a time. In float32, they survive being saved with fewer digits."""
    found: list[int] = []
    for block in blocks:
        with np.errstate(over="ignore"):
            values = np.where(np.isnan(block), np.inf, block).astype(
                "<f4" if context else "<f8", "C"
            )
        found += map(zlib.crc32, values + 0.0)
    return np.array(found, _HASH)


def in_context(hashes: Hashes, context: int) -> Hashes:
    """A step in time is known together with those before it, since single steps recur."""
    data, span = hashes.tobytes(), (context or _MOST_CONTEXT) * _HASH.itemsize
    ends = range(_HASH.itemsize, len(data) + 1, _HASH.itemsize)
    return np.array([zlib.crc32(data[max(0, end - span) : end]) for end in ends], _HASH)


def context_for(hashes: Hashes) -> int:
    """Twice the steps that seldom recur: few, so that a changed step hides few others."""
    runs = hashes.astype(np.uint64)
    for steps in (1, 2, 4):
        if np.count_nonzero(np.diff(np.sort(runs)) == 0) <= len(runs) / 1_000:
            return 2 * steps
        runs = runs[steps:] * np.uint64(0x9E3779B97F4A7C15 + 2 * steps) + runs[:-steps]
    return _MOST_CONTEXT


def record(seed: int, hashes: Hashes, held: Mask, before: Split) -> Split:
    seen = np.sort(np.append(np.frombuffer(before.seen, _HASH), hashes[~held]))
    seen = seen[np.diff(seen.astype(int), prepend=-1) > 0].astype(_HASH)  # quicker than np.unique
    return Split(seed, _digest(hashes), np.packbits(held).tobytes(), seen.tobytes(), before.context)


def held_before(split: Split, hashes: Hashes) -> Mask | None:
    """The rows that the split held out, if these are the very rows that it parted."""
    bits = np.unpackbits(np.frombuffer(split.held_out, np.uint8))
    if split.data != _digest(hashes) or len(bits) < len(hashes):
        return None
    return bits[: len(hashes)].astype(bool)


def never_seen(split: Split, hashes: Hashes) -> Mask:
    return ~np.isin(hashes, np.frombuffer(split.seen, _HASH))


def _digest(hashes: Hashes) -> str:
    return hashlib.sha256(hashes.tobytes()).hexdigest()


def _draw(strata: Integers, count: int, rng: np.random.Generator) -> Integers:
    """So many rows, from each stratum in proportion. A stratum's last row is taken last."""
    urgency = np.empty(len(strata))
    for stratum in np.unique(strata):
        rows = rng.permutation(np.flatnonzero(strata == stratum))
        urgency[rows] = (np.arange(len(rows)) + rng.random()) / len(rows)
        urgency[rows[-1]] += 1
    return np.argsort(urgency, kind="stable")[:count]
