"""A program that prints a regular expression's automaton. It can be killed if that explodes."""

import json
import re
import sys
from itertools import chain, count, islice, product

import interegular
from interegular.fsm import anything_else

_CHECKED = 3_000  # of the shortest strings, on which the automaton must agree with Python


def main() -> None:
    pattern = json.load(sys.stdin)
    try:
        automaton = interegular.parse_pattern(pattern).to_fsm()
    except Exception as error:
        sys.exit(str(error) or "it has syntax that is not supported")
    columns = {key: at for key, at in automaton.alphabet.items() if key is not anything_else}
    columns = {key: at for key, at in columns.items() if len(key) == 1}
    samples = sorted({at: key for key, at in columns.items() if key.isascii()}.values()) or ["a"]
    strings = chain.from_iterable(product(samples, repeat=length) for length in count())
    for string in map("".join, islice(strings, _CHECKED if len(samples) > 1 else 20)):
        if automaton.accepts(string) != bool(re.fullmatch(pattern, string, re.ASCII)):
            sys.exit(f"its automaton differs from Python's reading, on {string!r}")
    moves = [list(automaton.map.get(state, {}).items()) for state in range(len(automaton.states))]
    other = automaton.alphabet[anything_else]
    json.dump([columns, other, moves, sorted(automaton.finals)], sys.stdout)


if __name__ == "__main__":
    main()
