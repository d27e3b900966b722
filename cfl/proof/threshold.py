"""Deciding the softmax rule with linear arithmetic.

Symbol s is allowed when the sum over the others of exp(z_j - z_s) is at most 1 / ALLOWED - 1. The
sum rises with each gap z_j - z_s. So if it is low enough at some corner, it is low enough at all
gaps below that corner, and likewise above. Corners are gathered until they cover every case.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from decimal import Context, Decimal, localcontext
from fractions import Fraction
from typing import Any

import z3

from cfl.next_symbol import ALLOWED
from cfl.proof.isolation import Deadline
from cfl.proof.terms import Formula, Value, all_of, any_of, at_most, example, minus, value_in

_LIMIT = 1 / ALLOWED - 1
_MARGIN = 1e-9  # relative; far more than the rounding of a softmax in float64, or of _is_safe
_REACH = Fraction(50)  # a gap beyond this settles the matter, or adds nothing

Corner = dict[int, float]  # a bound on the gap to each of the other symbols


class Threshold:
    def __init__(self, deadline: Deadline) -> None:
        self._deadline = deadline
        self._corners: dict[tuple[int, bool], list[Corner]] = defaultdict(list)

    def doubt(self, logits: Sequence[Value], legal: Sequence[Formula], *given: Formula) -> Any:
        """A model in which an answer is wrong or too close to call; None if there is none."""
        gaps = [
            {j: minus(other, own) for j, other in enumerate(logits) if j != s}
            for s, own in enumerate(logits)
        ]
        cases = [
            (s, allow, case)
            for s, is_legal in enumerate(legal)
            for allow in (True, False)
            if not z3.is_false(case := z3.simplify(is_legal == allow))
        ]
        uncovered = [
            all_of(case, *(_beyond(c, gaps[s], allow) for c in self._corners[s, allow]))
            for s, allow, case in cases
        ]
        while (model := example(self._deadline, *given, any_of(uncovered))) is not None:
            for index, (s, allow, _) in enumerate(cases):
                if z3.is_false(model.eval(uncovered[index], model_completion=True)):
                    continue
                corner = _corner({j: value_in(model, gap) for j, gap in gaps[s].items()}, allow)
                if corner is None:
                    return model
                self._corners[s, allow].append(corner)
                uncovered[index] = all_of(uncovered[index], _beyond(corner, gaps[s], allow))
        return None


def _beyond(corner: Corner, gaps: dict[int, Value], allow: bool) -> Formula:
    pairs = [(gaps[j], Fraction(bound)) for j, bound in corner.items()]
    return z3.Not(all_of([at_most(*pair) if allow else at_most(*pair[::-1]) for pair in pairs]))


def _corner(gaps: dict[int, Fraction], allow: bool) -> Corner | None:
    """A safe corner that covers these gaps, with most of the room that they leave."""
    odds = {j: math.exp(max(-_REACH, min(_REACH, gap))) for j, gap in gaps.items()}
    room = 0.99 * (_LIMIT - sum(odds.values())) * (1 if allow else -1)
    if room <= 0:
        return None
    if allow:
        corner = {j: math.log(value + room / len(odds)) for j, value in odds.items()}
    elif max(odds.values()) > _LIMIT + 1:
        corner = {max(odds, key=odds.__getitem__): math.log(_LIMIT + 0.5)}
    else:
        share = room / len(odds)
        corner = {j: math.log(value - share) for j, value in odds.items() if value > share}
    covers = all(gaps[j] <= bound if allow else gaps[j] >= bound for j, bound in corner.items())
    return corner if covers and _is_safe(corner, allow) else None


def _is_safe(corner: Corner, allow: bool) -> bool:
    with localcontext(Context(prec=30)):  # decimal's exp is correctly rounded
        odds = sum(Decimal(bound).exp() for bound in corner.values())
        if allow:
            return odds < Decimal(_LIMIT * (1 - _MARGIN))
        return odds > Decimal(_LIMIT * (1 + _MARGIN))
