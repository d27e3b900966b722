"""From a traced step to the instructions of the closed loop."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ngage.engine import closed_loop as op
from ngage.network.graphs import reachable
from ngage.tasks.control.tracing import CONSTANT, REGISTER, Node

Stores = Mapping[int, int]
"""For some registers, the node whose value each must get."""


class Allocation(NamedTuple):
    loop: op.Loop
    places: dict[int, int]  # each node's register


def allocate(
    nodes: list[Node], inputs: Stores, results: Stores, fixed: int, *, plain: bool = False
) -> Allocation:
    """The inputs are stored before the network runs, and the results last of all.

    The first `fixed` registers have a meaning. The others are reused, to stay in the cache,
    unless it is `plain`: then every node has an instruction and a register of its own.
    """

    def behind(stores: Stores) -> list[int]:
        return sorted(reachable(stores.values(), lambda at: nodes[at].operands))

    nodes = list(nodes) if plain else _fused(nodes, [*inputs.values(), *results.values()])
    results = dict(results)
    for place, at in results.items():
        if nodes[at].code == REGISTER:  # another result may overwrite it
            results[place] = len(nodes)
            nodes.append(Node(op.COPY, (at,)))
    early = behind(inputs)
    late = sorted(set(behind(results)).difference(early))
    uses = Counter(operand for at in (*early, *late) for operand in nodes[at].operands)
    uses.update([*inputs.values(), *results.values()])
    registers, instructions = [0.0] * fixed, []
    places: dict[int, int] = {}
    free: list[int] = []

    def emit(code: int, target: int, operands: tuple[int, ...]) -> None:
        instructions.append((code, target, *[places[at] for at in operands * 3][:3]))

    def new_register(number: float = 0) -> int:
        registers.append(number)
        return len(registers) - 1

    for part, stores in ((early, inputs), (late, results)):
        # A register can take its new value once its old one has had its last use.
        holders = {int(nodes[at].number): at for at in uses if nodes[at].code == REGISTER}
        goals = {at: place for place, at in stores.items()}
        for at in part:
            code, operands, number = nodes[at]
            if code in (CONSTANT, REGISTER):
                places[at] = new_register(number) if code == CONSTANT else int(number)
                continue
            for operand in operands:
                uses[operand] -= 1
                if not plain and not uses[operand] and nodes[operand].operands:
                    free.append(places[operand])
            if at in goals and not uses[holders.get(goals[at], -1)]:
                places[at] = goals[at]
            else:
                places[at] = free.pop() if free else new_register()
            emit(code, places[at], operands)
        for place, at in stores.items():
            if places[at] != place:
                emit(op.COPY, place, (at,))
        if stores is inputs:
            instructions.append((op.NETWORK, 0, 0, 0, 0))
    return Allocation(op.Loop(np.array(instructions, np.int64), np.array(registers)), places)


def _fused(nodes: list[Node], roots: list[int]) -> list[Node]:
    """A product that is only added becomes one instruction with the sum."""
    uses, fused = Counter([*roots, *(at for node in nodes for at in node.operands)]), list(nodes)
    for at, (code, operands, _) in enumerate(nodes):
        for product, other in (operands, operands[::-1]) if code == op.ADD else ():
            if nodes[product].code == op.MULTIPLY and uses[product] == 1:
                fused[at] = Node(op.MULTIPLY_ADD, (*nodes[product].operands, other))
    return fused
