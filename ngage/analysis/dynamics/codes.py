"""The behaviour codes of Bodén et al. (Table 2), for any number of eigenvalues."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Complexes = NDArray[np.complex128]

# A repeated eigenvalue is only good to the square root of the machine's precision.
TOLERANCE = 1e-6


def is_real(eigenvalue: complex) -> bool:
    return abs(eigenvalue.imag) <= TOLERANCE * abs(eigenvalue)


def behaviour_code(eigenvalues: ArrayLike) -> str:
    """Two characters for each real eigenvalue and each complex pair, by rising real part.

    A attracts, R repels, and N (a modulus of 1) does neither. 1 keeps its side of the fixed point,
    2 changes sides at each step, and c rotates.
    """
    parts = []
    for value in np.sort(np.asarray(eigenvalues, np.complex128)).tolist():
        pull = "N" if abs(abs(value) - 1) <= TOLERANCE else "A" if abs(value) < 1 else "R"
        if is_real(value):
            parts.append(pull + ("2" if value.real < 0 else "1"))
        elif value.imag > 0:
            parts.append(pull + "c")
    return "".join(parts)
