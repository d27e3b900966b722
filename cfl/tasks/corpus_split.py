"""Which strings of a corpus are held out, and a network's record of those that it has learned."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from ngage.errors import NgageError
from ngage.network import Network
from ngage.storage import as_bytes

KEY = "learned_strings"  # in the network file
_HASH_BYTES = 4  # a collision only takes a new string for a learned one
_FEWEST_LINES = 20  # a smaller corpus has none to spare
_FREQUENT, _ESSENTIAL = 1 / 50, 1 / 8  # shares of the lines


@dataclass(frozen=True)
class Learned:
    """A set of strings, by their hashes."""

    hashes: frozenset[bytes] = frozenset()

    @classmethod
    def of(cls, network: Network | None) -> Self | None:
        """None if the network may have learned from strings, and has no record of them."""
        extras = network.extras if network else {}
        if KEY not in extras:
            return None if "alphabet" in extras else cls()
        try:
            packed = base64.b64decode(extras[KEY], validate=True)
        except TypeError, ValueError:
            packed = None
        if packed is None or len(packed) % _HASH_BYTES:
            raise NgageError(f'the network\'s "{KEY}" is damaged; delete that key from its file')
        starts = range(0, len(packed), _HASH_BYTES)
        return cls(frozenset(packed[start : start + _HASH_BYTES] for start in starts))

    def __contains__(self, string: str) -> bool:
        return _hash(string) in self.hashes

    def plus(self, strings: Iterable[str]) -> Learned:
        return Learned(self.hashes | set(map(_hash, set(strings))))

    def to_extras(self) -> dict[str, str]:
        return {KEY: base64.b64encode(b"".join(sorted(self.hashes))).decode()}


def hold_out(strings: Sequence[str], learned: Learned) -> set[str]:
    """A fifth of the distinct strings: the rarest of those that are new to the network.

    No seed plays a part, so that all runs on one corpus can be compared.
    """
    if len(strings) < _FEWEST_LINES:
        return set()
    counts = Counter(strings)

    def rank(string: str) -> tuple[int, int, bytes]:
        # A frequent string that is missing among shorter and longer ones is learned as forbidden.
        frequent = counts[string] > _FREQUENT * len(strings)
        return counts[string], -len(string) if frequent else 0, _hash(string)

    spare = [s for s, n in counts.items() if n <= _ESSENTIAL * len(strings) and s not in learned]
    return set(sorted(spare, key=rank)[: len(counts) // 5])


def _hash(string: str) -> bytes:
    return hashlib.blake2b(as_bytes(string), digest_size=_HASH_BYTES).digest()
