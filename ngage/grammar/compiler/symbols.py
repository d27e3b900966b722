"""Checks on the symbols as a whole: each has rules, and its rules agree on its attributes."""

from collections import defaultdict

from ngage.errors import suggestion
from ngage.grammar.compiler.files import Merged
from ngage.grammar.compiler.syntax import Assign, Child, Name, RuleText
from ngage.grammar.diagnostics import Faults
from ngage.grammar.rules import DERIVED, PORTS
from ngage.network.graphs import reachable


def check_symbols(merged: Merged) -> None:
    faults = Faults()
    symbols = {rule.symbol.name for rule in merged.rules}
    named: set[tuple[str, str]] = set()
    used = [merged.start]
    for rule in merged.rules:
        children = _children(rule)
        used += [child.symbol for child in children]
        if not rule.body and len(children) != 1:
            faults.add(
                rule.at,
                f"a rule with no body copies its one symbol, but this one has {len(children)}; "
                "give it a body",
            )
        if rule.name:
            if (rule.at.file, rule.name.name) in named:
                faults.add(rule.at, f"this file already has a rule named '{rule.name.name}'")
            named.add((rule.at.file, rule.name.name))
    for symbol in used:
        if symbol.name not in symbols:
            hint = suggestion(symbol.name, symbols)
            faults.add(symbol.at, f"the symbol '{symbol.name}' is undefined: it has no rule{hint}")
    faults.raise_any()


def attributes_by_symbol(rules: list[RuleText]) -> dict[str, frozenset[str]]:
    """Each symbol's synthesised attributes, ports aside: those that all its rules set or copy."""
    by_symbol: dict[str, list[RuleText]] = defaultdict(list)
    for rule in rules:
        by_symbol[rule.symbol.name].append(rule)

    def copied(symbol: str) -> list[str]:
        return [_children(rule)[0].symbol.name for rule in by_symbol[symbol] if not rule.body]

    def given(rule: RuleText) -> frozenset[str]:
        if rule.body:
            return frozenset(name.name for name in _assigned(rule))
        child = _children(rule)[0]
        return frozenset() if child.repeat else attributes[child.symbol.name]

    # Start from every attribute, and take away what a rule lacks until nothing changes.
    everything = frozenset(name.name for rule in rules for name in _assigned(rule))
    attributes = dict.fromkeys(by_symbol, everything)
    copiers: dict[str, list[str]] = defaultdict(list)
    for symbol in by_symbol:
        for source in copied(symbol):
            copiers[source].append(symbol)
    waiting = list(by_symbol)
    while waiting:
        symbol = waiting.pop()
        common = frozenset.intersection(*map(given, by_symbol[symbol]))
        if common != attributes[symbol]:
            attributes[symbol] = common
            waiting += copiers[symbol]

    faults = Faults()
    for symbol, alternatives in by_symbol.items():
        wanted = {name.name: name for rule in alternatives for name in _assigned(rule)}
        for rule in alternatives if wanted else ():
            # A copy that leads back to the symbol lacks only what some other rule lacks.
            if rule.body or symbol not in reachable([_children(rule)[0].symbol.name], copied):
                for name in sorted(wanted.keys() - given(rule)):
                    faults.add(
                        rule.at,
                        f"this rule does not set '{name}'; every rule of '{symbol}' must, "
                        f"since one does at {wanted[name].at}",
                    )
    faults.raise_any()
    return attributes


def _children(rule: RuleText) -> list[Child]:
    return [item for item in rule.items if isinstance(item, Child)]


def _assigned(rule: RuleText) -> list[Name]:
    return [
        statement.name
        for statement in (rule.body.statements if rule.body else ())
        if isinstance(statement, Assign)
        and not statement.child
        and statement.name.name not in (*PORTS, *DERIVED)
    ]
