"""Next-symbol prediction on a corpus: the user's own, or one drawn from a named language."""

from collections.abc import Sequence
from pathlib import Path

from cfl.corpus import read_corpus
from cfl.examination import examine, examine_corpus
from cfl.languages import END, LANGUAGES, Language
from cfl.next_symbol import alphabet_of
from ngage.errors import NgageError, counted
from ngage.network import Network
from ngage.search.streams import stream
from ngage.tasks import Assessment, TaskOptions
from ngage.tasks.description import Description

DEFAULT_STRINGS = 500
_CORPUS_STREAM = 2**32  # a place that no generation has


class CorpusTask(Description):
    """The search sees only the strings. A language, if there is one, is for `assess` alone."""

    def __init__(
        self,
        name: str,
        strings: Sequence[str],
        alphabet: Sequence[str],
        language: Language | None = None,
    ) -> None:
        self.strings, self.language = strings, language
        number = {symbol: place for place, symbol in enumerate(alphabet)}
        if unknown := sorted({*"".join(strings), *(language.alphabet if language else ())} - {*number}):
            raise NgageError(
                f"{name} has the symbol {unknown[0]!r}, which the network has never seen: "
                f"its alphabet is {' '.join(alphabet)}"
            )
        framed = ([number[symbol] for symbol in END + string + END] for string in strings)
        super().__init__(name, framed, len(alphabet))
        self.extras = {"alphabet": list(alphabet)}
        self.notes = (f"a corpus of {counted(len(strings), 'string')}; fitness is minus the bits",)

    def assess(self, network: Network, up_to: int | None = None) -> Assessment:
        network = self.finish(network)
        if self.language:
            return examine(network, self.language, up_to)
        if up_to is not None:
            raise NgageError("--up-to is for a named language; a corpus is tested on its own strings")
        return examine_corpus(network, self.strings)


def drawn(name: str, options: TaskOptions) -> CorpusTask:
    language, rng = LANGUAGES[name], stream(options.seed, _CORPUS_STREAM)
    strings = [language.draw(rng) for _ in range(options.strings or DEFAULT_STRINGS)]
    return CorpusTask(name, strings, _known_alphabet(options) or language.alphabet, language)


def from_file(name: str, options: TaskOptions) -> CorpusTask:
    if options.strings:
        raise NgageError("--strings is for a named language; a corpus file is used whole")
    strings = read_corpus(Path(name))
    return CorpusTask(name, strings, _known_alphabet(options) or [END, *sorted({*"".join(strings)})])


def _known_alphabet(options: TaskOptions) -> tuple[str, ...] | None:
    return alphabet_of(options.network) if options.network else None
