"""Syntax to rules: every name is given its meaning, and every rule its definitions."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import count

from ngage.errors import suggestion
from ngage.grammar.compiler import syntax
from ngage.grammar.compiler.files import Merged
from ngage.grammar.compiler.scopes import WORDS, Scope, walk
from ngage.grammar.compiler.symbols import attributes_by_symbol, check_symbols
from ngage.grammar.diagnostics import Fault, Faults, Position
from ngage.grammar.functions import DRAW_WEIGHTS, MAKE_NEURONS
from ngage.grammar.rules import (
    DERIVED,
    INDEX,
    INHERITED,
    OWN,
    PORTS,
    Apply,
    Child,
    Code,
    Constant,
    Definition,
    Gene,
    Literal,
    Read,
    Resolved,
    Rule,
    Slot,
    child_key,
    gene_key,
    inherited_key,
    local_key,
)
from ngage.grammar.values import Type
from ngage.network.graphs import reachable

_INDEX = INDEX.removeprefix(INHERITED)
_RESERVED = (*WORDS, "task")


def resolve(merged: Merged) -> Resolved:
    check_symbols(merged)
    declared: dict[str, set[str]] = defaultdict(set)
    for name, declaration in merged.declarations.items():
        _check_free(declaration.name)
        declared[declaration.keyword].add(name)
    constant_scope = Scope(frozenset(declared["param"]))
    body_scope = replace(
        constant_scope,
        inherited=frozenset(declared["inherit"] | ({_INDEX} - declared["param"])),
        attributes=attributes_by_symbol(merged.rules),
    )
    constants = _constants(merged, constant_scope)
    faults = Faults()
    rules = []
    for text in merged.rules:
        with faults.gathering():
            rule = _head(text, constant_scope, body_scope.inherited)
            _define(rule, text, body_scope)
            rules.append(rule)
    faults.raise_any()
    resolved = Resolved(merged.start.name, constants, tuple(rules))
    _check_ports(resolved, merged.rules)
    _check_input_neurons(resolved)
    return resolved


def _check_free(name: syntax.Name, *also_taken: str) -> None:
    if name.name in (*_RESERVED, *also_taken):
        raise Fault(name.at, f"'{name.name}' has a meaning of its own; choose another name")


def _check_distinct(names: Iterable[syntax.Name], cure: str = "") -> None:
    seen: set[str] = set()
    for name in names:
        if name.name in seen:
            raise Fault(name.at, f"'{name.name}' is defined twice in this rule{cure}")
        seen.add(name.name)


def _definition(at: Position, label: str, code: Code) -> Definition:
    needs = dict.fromkeys(part.slot for part in walk(code) if isinstance(part, Read))
    return Definition(at, label, code, tuple(needs))


def _constants(merged: Merged, scope: Scope) -> dict[str, Definition]:
    at = merged.start.at
    constants = {INDEX: _definition(at, _INDEX, Literal(at, 0.0, Type.NUMBER))}
    uses: dict[str, list[str]] = {INDEX: []}
    for name, declaration in merged.declarations.items():
        at, code = declaration.name.at, scope.resolve(declaration.value)
        key = name if declaration.keyword == "param" else inherited_key(name)
        used = [part for part in walk(code) if isinstance(part, Constant) and "." not in part.name]
        for part in used:
            source = merged.declarations[part.name].name.at
            if declaration.keyword == "param" and source.file == at.file and source >= at:
                raise Fault(part.at, f"'{part.name}' must be declared before it is used")
        constants[key], uses[key] = _definition(at, name, code), [part.name for part in used]
    try:
        return {key: constants[key] for key in TopologicalSorter(uses).static_order()}
    except CycleError as error:
        cycle = error.args[1]
        raise Fault(constants[cycle[0]].at, f"circular definition: {' -> '.join(cycle)}") from None


def _head(text: syntax.RuleText, scope: Scope, inherited: frozenset[str]) -> Rule:
    """A rule's items and weight."""
    _check_distinct(
        (item.alias for item in text.items), "; give each item an alias, as in 'a:B b:B'"
    )
    children: list[Child] = []
    genes: dict[str, Gene] = {}
    all_genes = {item.alias for item in text.items if isinstance(item, syntax.Gene)}
    for item in text.items:
        _check_free(item.alias)
        if isinstance(item, syntax.Gene):
            genes[item.alias.name] = _gene(item, scope)
            continue
        repeat: Code | None = None
        if item.reuse and item.repeat:
            names = frozenset(gene.name for gene in all_genes)
            repeat = replace(scope, inherited=inherited, genes=names).resolve(item.repeat)
        elif isinstance(item.repeat, syntax.Name) and item.repeat.name in genes:
            if genes[item.repeat.name].kind != "int":
                raise Fault(item.repeat.at, "only an 'int' gene can count a repeat")
            repeat = Read(item.repeat.at, Slot(OWN, gene_key(item.repeat.name)))
        elif item.repeat and item.repeat in all_genes:
            raise Fault(item.repeat.at, "the gene that counts a repeat must stand before it")
        elif item.repeat:
            repeat = scope.resolve(item.repeat)
        children.append(Child(item.alias.at, item.alias.name, item.symbol.name, repeat, item.reuse))
    weight = replace(scope, inherited=inherited).resolve(text.weight) if text.weight else None
    return Rule(
        text.at,
        text.name.name if text.name else None,
        text.symbol.name,
        tuple(children),
        tuple(genes.values()),
        weight,
        guarded=bool(weight and any(isinstance(part, Read) for part in walk(weight))),
    )


def _gene(item: syntax.Gene, scope: Scope) -> Gene:
    domain = item.domain
    kind, given = domain.function, len(domain.arguments)
    if kind not in ("int", "real", "choice"):
        hint = suggestion(kind, ("int", "real", "choice"))
        raise Fault(domain.at, f"there is no kind of gene called '{kind}'{hint}")
    if domain.keywords or (given < 1 if kind == "choice" else given != 2):
        form = "choice(a, b, ...)" if kind == "choice" else f"{kind}(lo, hi)"
        raise Fault(domain.at, f"this gene must be written as {form}")
    return Gene(domain.at, item.alias.name, kind, tuple(map(scope.resolve, domain.arguments)))


def _define(rule: Rule, text: syntax.RuleText, scope: Scope) -> None:
    """Fill in a rule's definitions."""
    if text.body:
        _define_body(rule, text, text.body, scope)
    else:
        names = sorted(scope.attributes[rule.symbol])
        rule.attributes = tuple(names)
        for name in (*PORTS, *names):
            rule.definitions[name] = _definition(rule.at, name, Read(rule.at, Slot(0, name)))

    def derive(name: str, own: Iterable[str], of_children: bool) -> None:
        children = [Slot(index, name) for index in range(len(rule.children)) if of_children]
        needs = (*(Slot(OWN, key) for key in own), *children)
        rule.definitions[name] = Definition(rule.at, name, None, needs)

    rule.parts = sum(1 for d in rule.definitions.values() if d.code for _ in walk(d.code))
    makers = [key for key, d in rule.definitions.items() if any(_calls(d, MAKE_NEURONS))]
    rule.agenda = _agenda(rule)
    _label_calls(rule)
    derive("neurons", makers, of_children=True)
    derive("connections", rule.connects, of_children=True)
    derive("hidden", ("neurons", *PORTS), of_children=False)


def _agenda(rule: Rule) -> tuple[str, ...]:
    """Taken from its end, this order seldom leaves a statement waiting for another."""
    return tuple(
        sorted(rule.definitions, key=lambda key: (key not in rule.connects, key[0] == "%"))
    )


def _label_calls(rule: Rule) -> None:
    """Neurons and weights are named after the statement that makes them."""
    for functions in MAKE_NEURONS, DRAW_WEIGHTS:
        taken = {gene.name for gene in rule.genes}
        for key, definition in rule.definitions.items():
            label = "weight" if key in rule.connects else definition.label.replace(".", "_")
            for site in sorted(call.site for call in _calls(definition, functions)):
                taken.add(name := f"{label}_{site}" if label in taken else label)
                rule.call_labels[site] = name


def _define_body(rule: Rule, text: syntax.RuleText, body: syntax.Body, outer: Scope) -> None:
    lets = [s.name for s in body.statements if isinstance(s, syntax.Let)]
    assigned = [s.name for s in body.statements if isinstance(s, syntax.Assign) and not s.child]
    _check_distinct(assigned)
    _check_distinct([*(item.alias for item in text.items), *lets])
    for name in lets:
        _check_free(name)
    for port in (port for port in PORTS if syntax.Name(body.at, port) not in assigned):
        rule.definitions[port] = _definition(rule.at, port, Literal(rule.at, {}, Type.NONE))
    rule.attributes = tuple(name.name for name in assigned if name.name not in PORTS)
    scope = replace(
        outer,
        genes=frozenset(gene.name for gene in rule.genes),
        lets=frozenset(name.name for name in lets),
        own=frozenset(name.name for name in assigned),
        children={child.alias: (index, child) for index, child in enumerate(rule.children)},
        sites=count(),
    )
    # Calls are numbered in an order of our own, so that the order of statements changes nothing.
    for statement in sorted(body.statements, key=repr):
        key, label, at = _target(rule, statement, scope)
        if key in rule.definitions:
            raise Fault(max(at, rule.definitions[key].at), f"'{label}' is set twice in this rule")
        scope.defining = key
        rule.definitions[key] = _definition(at, label, scope.resolve(statement.value))
        if isinstance(statement, syntax.Connect):
            rule.connects += (key,)


def _target(
    rule: Rule, statement: syntax.Let | syntax.Assign | syntax.Connect, scope: Scope
) -> tuple[str, str, Position]:
    """The key that a statement defines, its label and its place."""
    at, name = statement.name.at, statement.name.name
    if isinstance(statement, syntax.Connect):
        if name != "connections":
            raise Fault(at, f"only 'connections' takes '+='{suggestion(name, ['connections'])}")
        return f"+{len(rule.connects)}", name, at
    if isinstance(statement, syntax.Let):
        return local_key(name), name, at
    if statement.child:
        index, child = scope.child(statement.child)
        if name not in scope.inherited:
            hint = suggestion(name, scope.inherited)
            raise Fault(
                at, f"'{name}' is not an inherited attribute, declared with 'inherit'{hint}"
            )
        return child_key(index, inherited_key(name)), f"{child.alias}.{name}", statement.child.at
    if name not in PORTS:
        if name == "connections":
            raise Fault(
                at, "the children's connections are always kept; write 'connections += ...'"
            )
        _check_free(statement.name, *DERIVED)
        if name in scope.inherited:
            raise Fault(
                at, f"'{name}' is inherited; a rule sets it for a child, as 'child.{name} = ...'"
            )
    return name, name, at


def _calls(definition: Definition, names: tuple[str, ...]) -> list[Apply]:
    parts = walk(definition.code) if definition.code else ()
    return [part for part in parts if isinstance(part, Apply) and part.function.name in names]


def _check_ports(grammar: Resolved, texts: list[syntax.RuleText]) -> None:
    """A symbol may go without a port that none of its rules sets and no rule reads."""
    used = [(grammar.start, port) for port in PORTS]
    copied: dict[str, list[str]] = defaultdict(list)
    unset = []
    for rule, text in zip(grammar.rules, texts, strict=True):
        if not text.body:
            copied[rule.symbol].append(rule.children[0].symbol)
            continue
        for owner, key in (need for each in rule.definitions.values() for need in each.needs):
            if owner != OWN and key in PORTS:
                used.append((rule.children[owner].symbol, key))
        for port in PORTS:
            if rule.definitions[port].at == rule.at:
                unset.append((rule, port))
            else:
                used.append((rule.symbol, port))
    needed = set(reachable(used, lambda pair: [(below, pair[1]) for below in copied[pair[0]]]))
    faults = Faults()
    for rule, port in unset:
        if (rule.symbol, port) in needed:
            faults.add(
                rule.at, f"this rule does not set '{port}'; if it has none, write '{port} = none'"
            )
    faults.raise_any()


def _check_input_neurons(grammar: Resolved) -> None:
    below: dict[str, set[str]] = defaultdict(set)
    for rule in grammar.rules:
        below[rule.symbol].update(child.symbol for child in rule.children)
    reached = set(reachable([grammar.start], below.__getitem__))
    for rule in grammar.rules:
        if rule.symbol in reached and rule.symbol != grammar.start:
            for definition in rule.definitions.values():
                for call in _calls(definition, ("input_neurons",)):
                    message = (
                        f"only rules of the start symbol '{grammar.start}' may use input_neurons"
                    )
                    raise Fault(call.at, message)
