"""The inherited attributes that shape a tree: those that rules' weights and counts of copies read.

They must be known from the root down, before any subtree or neuron exists.
"""

from collections import defaultdict
from graphlib import TopologicalSorter

from ngage.grammar.compiler.scopes import walk
from ngage.grammar.diagnostics import Fault, Position
from ngage.grammar.functions import MAKE_NEURONS
from ngage.grammar.rules import DERIVED, INHERITED, OWN, Apply, Code, Read, Rule


def find_early(rules: tuple[Rule, ...]) -> tuple[str, ...]:
    """Give their keys, and fill in each rule's `early`: what it must work out to set them."""
    setters: dict[str, list[tuple[Rule, str]]] = defaultdict(list)
    readers: dict[str, Position] = {}
    for rule in rules:
        for key in (key for key in rule.definitions if INHERITED in key):
            setters[key[key.index(INHERITED) :]].append((rule, key))
        heads = (rule.weight, *(child.repeat for child in rule.children if child.reuse))
        for read in (part for code in heads if code for part in walk(code)):
            if isinstance(read, Read) and read.slot.key.startswith(INHERITED):
                readers.setdefault(read.slot.key, read.at)
    needs: dict[Rule, dict[str, list[str]]] = defaultdict(dict)
    early = list(readers)
    for inherited in early:  # grows
        waiting = list(setters[inherited])
        while waiting:
            rule, key = waiting.pop()
            if key in needs[rule] or not (code := rule.definitions[key].code):
                continue
            _check(code, inherited, readers[inherited])
            keys = [slot.key for slot in rule.definitions[key].needs]
            needs[rule][key] = [need for need in keys if need in rule.definitions]
            waiting += [(rule, need) for need in needs[rule][key]]
            for need in keys:
                if need.startswith(INHERITED) and need not in readers:
                    readers[need] = readers[inherited]
                    early.append(need)
    for rule, graph in needs.items():
        rule.early = tuple(TopologicalSorter(graph).static_order())
    return tuple(early)


def _check(code: Code, inherited: str, reader: Position) -> None:
    for part in walk(code):
        if (isinstance(part, Read) and (part.slot.owner != OWN or part.slot.key in DERIVED)) or (
            isinstance(part, Apply) and part.function.name in MAKE_NEURONS
        ):
            raise Fault(
                part.at,
                f"'{inherited.removeprefix(INHERITED)}' shapes the tree at {reader}, so it can "
                "depend only on genes, params and inherited attributes, not on children or neurons",
            )
