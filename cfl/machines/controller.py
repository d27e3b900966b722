"""A machine as the search varies it: what it does depends on its state and the symbol alone."""

from typing import NamedTuple

import numpy as np

from cfl.machines.controller_kernels import POP_IN_TURN, trace
from cfl.machines.machine import Kind
from ngage.network.weights import Integers, Mask


class Controller(NamedTuple):
    """It starts in state 0."""

    moves: Integers  # (states, symbols)
    kinds: Integers  # (memories,)
    actions: Integers  # (memories, states, symbols)

    @classmethod
    def finite(cls, moves: Integers) -> Controller:
        return cls(moves, np.zeros(0, np.int64), np.zeros((0, *moves.shape), np.int64))

    def keys(self, symbols: Integers) -> Integers:
        """After each symbol, its case as one number."""
        keys = np.empty_like(symbols)
        trace(symbols, (self.moves, self.kinds, self.actions), keys)
        return keys

    def cases(self, keys: Integers) -> Integers:
        """(keys, 1 + memories): the state, and what each memory shows."""
        shape = len(self.moves), *[self.moves.shape[1]] * len(self.kinds)
        return np.column_stack(np.unravel_index(keys, shape))

    def actions_in(self, cases: Integers) -> Integers:
        """(memories, cases, symbols). Only a counter takes more than one, or goes below empty."""
        actions, shown = self.actions[:, cases[:, 0]], cases.T[1:, :, np.newaxis]
        turn = shown.cumsum(axis=0) == shown
        actions = np.where(actions == POP_IN_TURN, -turn.astype(np.int64), actions)
        counting = (self.kinds == Kind.COUNTER)[:, np.newaxis, np.newaxis]
        return np.where(counting, actions, actions.clip(-(shown > 0).astype(np.int64), 1))

    def with_memories(self, kept: Mask) -> Controller:
        return self._replace(kinds=self.kinds[kept], actions=self.actions[kept])

    def redirected(self, targets: Integers) -> Controller:
        """Each state gives way to its target. Those that cannot then be reached are dropped."""
        moves, order = targets[self.moves], [int(targets[0])]
        numbers = np.full(len(moves), -1)
        numbers[order] = 0
        for state in order:  # it grows as it is read
            for target in moves[state, 1:].tolist():
                if numbers[target] < 0:
                    numbers[target] = len(order)
                    order.append(target)
        actions = np.ascontiguousarray(self.actions[:, order])
        return Controller(numbers[moves[order]].clip(0), self.kinds, actions)

    def padded(self, states: int, memories: int) -> Controller:
        """With so many in all; the new ones do nothing."""
        more = (0, memories - len(self.kinds)), (0, states - len(self.moves)), (0, 0)
        moves, kinds = np.pad(self.moves, more[1:]), np.pad(self.kinds, more[0])
        return Controller(moves, kinds, np.pad(self.actions, more))
