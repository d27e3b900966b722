"""A program that prints a regular expression's automaton. It can be killed if that explodes."""

import json
import sys

import interegular
from interegular.fsm import anything_else

if __name__ == "__main__":
    try:
        automaton = interegular.parse_pattern(json.load(sys.stdin)).to_fsm()
    except Exception as error:
        sys.exit(str(error) or "it has syntax that is not supported")
    columns = {
        key: column for key, column in automaton.alphabet.items() if key is not anything_else
    }
    moves = [list(automaton.map.get(state, {}).items()) for state in range(len(automaton.states))]
    other = automaton.alphabet[anything_else]
    json.dump([columns, other, moves, sorted(automaton.finals)], sys.stdout)
