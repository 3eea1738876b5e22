"""The temperature that makes a component's probabilities match how often it is right."""

from collections.abc import Callable, Sequence

import numpy as np

Judged = tuple[Callable[[float], np.ndarray], np.ndarray]
"""Some predictions' probabilities at a given temperature, and whether each is right."""

_RANGE = 0.3, 8.0
_GOLDEN = (5**0.5 - 1) / 2


def fit_temperature(judged: Sequence[Judged]) -> float:
    """Minimise the log loss of the predictions' probabilities, by golden section search.

    A few right and wrong answers say too little, so a weak prior holds the temperature near 1.
    """

    def loss(x: float) -> float:
        total = x**2
        for probabilities, right in judged:
            p = np.clip(probabilities(float(np.exp(x))), 1e-6, 1 - 1e-6)
            total -= float(np.log(np.where(right, p, 1 - p)).sum())
        return total

    outer, other = np.log(_RANGE)
    inner = outer + _GOLDEN * (other - outer)
    lowest = loss(inner)
    while abs(other - outer) > 0.05:
        probe = outer + _GOLDEN * (inner - outer)
        if (value := loss(probe)) < lowest:
            other, inner, lowest = inner, probe, value
        else:
            outer, other = other, probe
    return float(np.exp(inner))
