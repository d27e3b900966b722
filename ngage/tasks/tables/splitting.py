"""Which rows teach a network, which judge it, and which are held out."""

import hashlib
import zlib
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ngage.network import Floats
from ngage.network.table_encoding import Split

Mask = NDArray[np.bool_]
Integers = NDArray[np.int64]
Hashes = NDArray[np.uint32]
_HASH = np.dtype("<u4")
_CONTEXT = 16  # a step in time is known by this many, since single steps recur


class Parts(NamedTuple):
    order: Integers  # the rows: those for training, for validation, and then those held out
    training: int  # where each of the first two parts ends
    validation: int


def hold_out(strata: Integers | None, seed: int, unseen: Mask) -> Mask:
    """A fifth of the rows, or as many as are unseen. With no strata, the last of a sequence."""
    count, held = round(len(unseen) / 5), np.zeros_like(unseen)
    if strata is None:
        held[max(len(held) - count, np.flatnonzero(~unseen).max(initial=-1) + 1) :] = True
    else:
        rows = np.flatnonzero(unseen)
        held[rows[_draw(strata[rows], count, np.random.default_rng([seed, 0]))]] = True
    return held


def part(strata: Integers | None, seed: int, held: Mask) -> Parts:
    """A quarter of the rows that are not held out are for validation."""
    rest = np.flatnonzero(~held)
    count = round(len(rest) / 4)
    if strata is not None:
        rng = np.random.default_rng([seed, 1])
        judges = _draw(strata[rest], count, rng)
        rest = np.concatenate(
            [rng.permutation(np.delete(rest, judges)), rng.permutation(rest[judges])]
        )
    return Parts(np.concatenate([rest, np.flatnonzero(held)]), len(rest) - count, len(rest))


def row_hashes(rows: Floats, sequence: bool) -> Hashes:
    """They depend on the values alone, not on how the file was saved."""
    values = np.ascontiguousarray(np.nan_to_num(rows, nan=np.inf) + 0.0, "<f8")
    hashes = np.array([zlib.crc32(row.tobytes()) for row in values], _HASH)
    if sequence:
        ends = range(1, len(hashes) + 1)
        windows = (hashes[max(0, end - _CONTEXT) : end] for end in ends)
        return np.array([zlib.crc32(window.tobytes()) for window in windows], _HASH)
    return hashes


def record(seed: int, hashes: Hashes, held: Mask, seen_before: bytes = b"") -> Split:
    seen = np.union1d(np.frombuffer(seen_before, _HASH), hashes[~held]).astype(_HASH)
    return Split(seed, _digest(hashes), np.packbits(held).tobytes(), seen.tobytes())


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
