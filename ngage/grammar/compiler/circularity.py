"""No value may depend on itself, in any tree: the test of Kennedy and Warren (1976)."""

from collections import defaultdict
from graphlib import CycleError, TopologicalSorter

from ngage.grammar.diagnostics import Fault
from ngage.grammar.rules import DERIVED, INHERITED, OWN, PORTS, Rule, Slot, child_key

# For each symbol and synthesised attribute, the inherited keys on which it can depend.
_Summaries = dict[tuple[str, str], set[str]]


def check_circularity(rules: tuple[Rule, ...]) -> None:
    users: dict[str, dict[Rule, None]] = defaultdict(dict)
    for rule in rules:
        for child in rule.children:
            users[child.symbol][rule] = None
    summaries: _Summaries = defaultdict(set)
    waiting = dict.fromkeys(reversed(rules))
    while waiting:
        rule, _ = waiting.popitem()
        inherited = _inherited_needs(rule, summaries)
        for name in (*PORTS, *DERIVED, *rule.attributes):
            if not inherited[Slot(OWN, name)] <= summaries[rule.symbol, name]:
                summaries[rule.symbol, name] |= inherited[Slot(OWN, name)]
                waiting |= users[rule.symbol]


def _inherited_needs(rule: Rule, summaries: _Summaries) -> dict[Slot, set[str]]:
    """For each value in a rule, the rule's own inherited keys on which it depends."""
    graph: dict[Slot, list[Slot]] = {}
    waiting = [Slot(OWN, key) for key in rule.definitions]
    while waiting:
        slot = waiting.pop()
        if slot not in graph:
            graph[slot] = _needs(rule, slot, summaries)
            waiting += graph[slot]
    try:
        order = list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        raise _circular(rule, error.args[1][::-1]) from None
    inherited: dict[Slot, set[str]] = {}
    for slot in order:
        itself = {slot.key} if slot.owner == OWN and slot.key.startswith(INHERITED) else set()
        inherited[slot] = itself.union(*(inherited[need] for need in graph[slot]))
    return inherited


def _needs(rule: Rule, slot: Slot, summaries: _Summaries) -> list[Slot]:
    owner, key = slot
    if owner == OWN:
        return list(rule.definitions[key].needs) if key in rule.definitions else []
    if key.startswith(INHERITED):
        for_child = child_key(owner, key)
        return [Slot(OWN, for_child if for_child in rule.definitions else key)]
    return [Slot(owner, need) for need in sorted(summaries[rule.children[owner].symbol, key])]


def _circular(rule: Rule, cycle: list[Slot]) -> Fault:
    cycle = [slot for slot in cycle[1:] if not slot.key.startswith(INHERITED)]
    written = [slot for slot in cycle if slot.owner == OWN and slot.key not in DERIVED]
    start = cycle.index(min(written, key=lambda slot: rule.definitions[slot.key].at))
    labels = [
        rule.definitions[key].label if owner == OWN else f"{rule.children[owner].alias}.{key}"
        for owner, key in cycle[start:] + cycle[: start + 1]
    ]
    chain = " needs ".join(labels if len(labels) < 12 else [*labels[:10], "...", labels[-1]])
    return Fault(rule.definitions[cycle[start].key].at, f"circular definition: {chain}")
