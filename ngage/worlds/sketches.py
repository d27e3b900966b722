"""Parts for a world's `draw`."""

import math

Line = list[tuple[float, float]]


def rod(angle: float, length: float, start: tuple[float, float] = (0, 0)) -> Line:
    """The angle is clockwise from upright."""
    return [start, (start[0] + length * math.sin(angle), start[1] + length * math.cos(angle))]


def cart(x: float, *poles: tuple[float, float]) -> list[Line]:
    """On its track, with poles of an angle and a length."""
    box = [(x + across, up) for across in (-0.2, 0.2) for up in (across / 2, -across / 2)]
    return [[(-2.4, 0), (2.4, 0)], [*box, box[0]], *(rod(*pole, (x, 0)) for pole in poles)]
