"""A design as text that a person can edit. The format is in docs/reference/designs.md."""

import json
import math
import re
from collections.abc import Iterator

from ngage.designs.design import Data, Design, Named, Part, WeightName
from ngage.errors import NgageError
from ngage.grammar.diagnostics import Fault, Position
from ngage.limits import MAX_NEURONS, MAX_NODES
from ngage.network import file_format

MAX_BYTES = 100_000_000
_DEEPEST_INDENT = 40  # deeper nodes say their level instead, or a chain's text would be quadratic
_WORD, _WHOLE = r"[^\W\d]\w*", r"[0-9]{1,9}(?![0-9])"
_NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?(?![\w.])"
_NAMED = rf"({_WHOLE})\.({_WORD}(?:\[[0-9,]*\])?'*)"


def write(design: Design) -> str:
    lines = list(_tree_lines(design))
    if design.weights:
        lines += ["", "# A weight that is not listed, or whose node has no label, starts afresh."]
        lines += [f"{_show(name)} = {value!r}" for name, value in design.weights.items()]
    if design.data:
        lines += ["", "# How the data was scaled and split for these weights."]
        lines += [f"data {json.dumps(design.data._asdict())}"]
    return "\n".join(lines) + "\n"


def _tree_lines(design: Design) -> Iterator[str]:
    depths = [0]
    for part, label in zip(design.parts, design.labels, strict=True):
        depth = depths.pop()
        depths += [depth + 1] * part.children
        words = [f">{depth}"] * (depth > _DEEPEST_INDENT) + [f"{label}:"] * (label is not None)
        words += filter(None, [part.symbol, part.rule])
        if part.line is not None and (part.file or not part.rule):
            file = f"{part.file}, " if part.file and part.file.isprintable() else ""
            words.append(f"({file}line {part.line})")
        words += [f"{name}={_gene(value)}" for name, value in part.genes.items()]
        yield "  " * min(depth, _DEEPEST_INDENT) + " ".join(words)


def _gene(value: float | bool | str) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value).lower()


def _show(name: WeightName) -> str:
    def named(one: Named, delay: int = 0) -> str:
        return f"{one.label}.{one.name}" + f"@{delay}" * (delay > 0)

    if not name.sources:
        return named(name.of) + " bias" * (name.sources is not None)
    return f"{named(name.of)} <- {' * '.join(named(*source) for source in name.sources)}"


class _Line:
    def __init__(self, file: str, number: int, text: str) -> None:
        self.file, self.number, self.text = file, number, text
        self.column = len(text) - len(text.lstrip())

    @property
    def at(self) -> Position:
        return Position(self.file, self.number, self.column + 1, self.text)

    def peek(self, pattern: str) -> re.Match[str] | None:
        return re.compile(rf"(?:{pattern})\s*").match(self.text, self.column)

    def take(self, pattern: str) -> re.Match[str] | None:
        if found := self.peek(pattern):
            self.column = found.end()
        return found

    def expect(self, pattern: str, what: str) -> re.Match[str]:
        if not (found := self.take(pattern)):
            raise Fault(self.at, f"expected {what}")
        return found

    def number_here(self, what: str) -> float:
        at, value = self.at, float(self.expect(_NUMBER, what)[0])
        if math.isinf(value):
            raise Fault(at, "this number is too large")
        return value


def read(text: str, file: str) -> Design:
    """Raises `Fault` for what cannot be read. It is checked against no grammar yet."""
    design, data = Design([], []), None
    open_nodes: list[tuple[int, Part]] = []  # the latest node's ancestors, with their indents
    for number, content in enumerate(text.splitlines(), 1):
        line = _Line(file, number, content.expandtabs(4))
        if line.take(r"data\s+(?=\{)"):
            data = _data(line)
        elif line.peek(rf"{_WHOLE}\."):
            name = _weight_name(line)
            line.expect("=", "'=' and the weight")
            design.weights[name] = line.number_here("a number")
        elif not line.peek("#|$"):
            _add_part(design, line, open_nodes)
        line.expect("#.*|$", "the end of the line")
    if not design.parts:
        raise Fault(Position(file, 1, 1, text.partition("\n")[0]), "this text holds no tree")
    return Design(design.parts, design.labels, design.weights, data, design.places)


def _add_part(design: Design, line: _Line, open_nodes: list[tuple[int, Part]]) -> None:
    indent, start = line.column, line.at
    if level := line.take(rf">({_WHOLE})"):
        indent += int(level[1]) - _DEEPEST_INDENT
    label = line.take(rf"({_WHOLE}):")
    places = {"": line.at}
    part = Part(line.expect(_WORD, "a symbol, or a weight such as 1.h[0] bias")[0].strip(), 0)
    if name := line.take(rf"({_WORD})\b(?!\s*=)"):
        part.rule = name[1]
    if line.peek(r"\("):
        place = line.expect(rf"\((?:(.{{1,999}}?), )?line ({_WHOLE})\)", "a place such as (line 3)")
        part.file, part.line = place[1], int(place[2])
    while not line.peek("#|$"):
        at, gene = line.at, line.expect(rf"({_WORD})\s*=", "a gene such as n=3")[1]
        if gene in places:
            raise Fault(at, f"the gene '{gene}' is given twice")
        places[gene], word = at, line.take(_WORD)
        value = word[0].strip() if word else line.number_here("the gene's value")
        part.genes[gene] = {"true": True, "false": False}.get(value, value)  # type: ignore[arg-type]

    closed = None
    while open_nodes and open_nodes[-1][0] >= indent:
        closed = open_nodes.pop()[0]
    if design.parts and not open_nodes:
        raise Fault(start, "a tree has one root; indent this node below its parent")
    if closed not in (None, indent):
        raise Fault(start, "this node is not indented as far as its siblings")
    if len(design.parts) == MAX_NODES:
        raise Fault(start, f"the tree is past the limit of {MAX_NODES:,} nodes")
    if open_nodes:
        open_nodes[-1][1].children += 1
    open_nodes.append((indent, part))
    design.parts.append(part)
    design.labels.append(int(label[1]) if label else None)
    design.places.append(places)


def _weight_name(line: _Line) -> WeightName:
    def named() -> Named:
        found = line.expect(_NAMED, "a label and a name, such as 1.h[0]")
        return Named(int(found[1]), found[2])

    target = named()
    if not line.take("<-"):
        return WeightName(target, () if line.take("bias") else None)
    sources: list[tuple[Named, int]] = []
    while not sources or line.take(r"\*"):
        source, delay = named(), line.take(rf"@({_WHOLE})")
        sources.append((source, int(delay[1]) if delay else 0))
    return WeightName(target, tuple(sorted(sources, key=repr)))


def _data(line: _Line) -> Data:
    at = line.at
    try:
        data = Data(**json.loads(line.expect(".*", "the data's record")[0]))
        if not (0 < data.inputs < MAX_NEURONS and 0 < data.outputs < MAX_NEURONS):
            raise ValueError("its widths are out of range")
        file_format.decode(data.stand_in().to_dict())
    except (NgageError, ValueError, TypeError, RecursionError) as error:
        raise Fault(at, f"this record is damaged ({error}); put it back or delete it") from None
    return data
