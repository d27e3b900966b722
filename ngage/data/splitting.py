"""Which rows teach a network, which judge it, and which are held out."""

import hashlib
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ngage.data.one_hot import blocks, complete, one_hot
from ngage.network import Floats, Integers, Mask
from ngage.network.table_encoding import Column, Split, TableEncoding

Hashes = NDArray[np.uint32]
_HASH = np.dtype("<u4")
_MOST_CONTEXT = 16


class Parts(NamedTuple):
    order: Integers  # the rows: those for training, for validation, and then those held out
    training: int  # where each of the first two parts ends
    validation: int
    groups: Integers  # for each row of `order`, a number that only its copies share


class Strata(NamedTuple):
    """Rows that stand alone, which are drawn at random."""

    classes: Integers  # each is shared out in proportion
    groups: Integers  # for each row, the first that it must stay with

    @classmethod
    def of(cls, targets: Sequence[Column], answers: Floats, groups: Integers) -> Strata:
        """By the first target that has classes."""
        classes = (each for t, each in zip(targets, answers.T, strict=True) if t.categories)
        return cls(next(classes, np.zeros(len(groups))).astype(int), groups)

    def hold_out(self, seed: int, unseen: Mask) -> Mask:
        """A fifth of the rows, or as many as are unseen."""
        firsts = np.flatnonzero(self.groups == np.arange(len(unseen)))
        free = firsts[self.held_among(unseen)[firsts]]
        drawn = _draw(self.classes[free], round(len(firsts) / 5), np.random.default_rng([seed, 0]))
        return np.isin(self.groups, free[drawn])

    def held_among(self, unseen: Mask) -> Mask:
        """All that may be held out: no copy of a row that was seen."""
        return ~np.isin(self.groups, self.groups[~unseen])

    def part(self, seed: int, held: Mask) -> Parts:
        """A quarter of the rows that are not held out are for validation."""
        rest, rng = np.flatnonzero(~self.held_among(held)), np.random.default_rng([seed, 1])
        firsts = rest[self.groups[rest] == rest]
        judges = _draw(self.classes[firsts], round(len(firsts) / 4), rng)
        teachers = rng.permutation(np.delete(firsts, judges))
        places = np.full(len(held), len(firsts))  # of each group; those held out come last
        places[np.append(teachers, rng.permutation(firsts[judges]))] = np.arange(len(firsts))
        places = places[self.groups]
        order = np.argsort(places, kind="stable")
        return Parts(order, int((places < len(teachers)).sum()), len(rest), self.groups[order])


class Steps(NamedTuple):
    """The rows of a sequence, whose parts follow one another. Masks are of the labelled ones."""

    labelled: Mask

    def hold_out(self, seed: int, unseen: Mask) -> Mask:
        """The last fifth, or as many as are unseen."""
        start = len(unseen) - round(len(unseen) / 5)
        return self.held_among(unseen) & (np.arange(len(unseen)) >= start)

    def held_among(self, unseen: Mask) -> Mask:
        """All that may be held out: what follows the last step that was seen."""
        return np.logical_and.accumulate(unseen[::-1])[::-1]

    def part(self, seed: int, held: Mask) -> Parts:
        """A step with no label goes with the one before it."""
        order, rest = np.arange(len(self.labelled)), np.count_nonzero(~held)
        starts = np.r_[0, order[self.labelled][1:], len(order)]
        return Parts(order, int(starts[rest - round(rest / 4)]), int(starts[rest]), order)


Splitter = Steps | Strata


def row_hashes(encoding: TableEncoding, inputs: Floats, answers: Floats) -> Hashes:
    """Of the rows that have targets. In float32, they survive being saved with fewer digits."""
    columns, found = (*encoding.present, *encoding.targets), list[int]()
    rows = np.flatnonzero(complete(answers))
    precision = "<f4" if encoding.split.context else "<f8"
    for part in blocks(len(rows), sum(column.width for column in columns)):
        block = one_hot(np.hstack([inputs[rows[part]], answers[rows[part]]]), columns)
        with np.errstate(over="ignore"):
            block = np.where(np.isnan(block), np.inf, block).astype(precision, "C")
        found += map(zlib.crc32, block + 0.0)  # the sum makes -0 into 0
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


def recorded(encoding: TableEncoding, seed: int, hashes: Hashes, held: Mask) -> TableEncoding:
    """With this split in place of its own, whose used rows stay known."""
    seen = np.sort(np.append(np.frombuffer(encoding.split.seen, _HASH), hashes[~held]))
    seen = seen[np.diff(seen.astype(int), prepend=-1) > 0].astype(_HASH)  # quicker than np.unique
    bits, context = np.packbits(held).tobytes(), encoding.split.context
    return encoding._replace(split=Split(seed, _digest(hashes), bits, seen.tobytes(), context))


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
