"""Losses of a linear-chain CRF, with their gradients.

Gold labels are a mask of the labels allowed at each position, so full, partial and missing
annotation are one case. With cost(y) the number of positions at which y leaves the mask,

    loss = reduce over all y of (score(y) + margin * cost(y)) - reduce over gold y of score(y)

where `reduce` is log-sum-exp for softmax-margin and max for max-margin.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .chain import Lattice, Posterior, best_path


class Reduction(NamedTuple):
    """A value for each sequence, and the gradient of their sum."""

    values: np.ndarray
    d_emissions: np.ndarray
    d_transitions: np.ndarray

    def minus(self, other: Reduction) -> Reduction:
        return Reduction(*(a - b for a, b in zip(self, other, strict=True)))

    def plus_gradient(self, other: Reduction) -> Reduction:
        return Reduction(self.values, *(a + b for a, b in zip(self[1:], other[1:], strict=True)))


def log_sum_exp(lattice: Lattice) -> Reduction:
    posterior = Posterior(lattice)
    return Reduction(posterior.log_partition, posterior.marginals, posterior.transition_counts)


def maximum(lattice: Lattice) -> Reduction:
    return _of_path(lattice, best_path(lattice))


def _of_path(lattice: Lattice, path: np.ndarray) -> Reduction:
    d_emissions = np.zeros(lattice.emissions.shape)
    d_emissions[np.arange(len(path)), path] = 1.0
    d_transitions = np.zeros(lattice.transitions.shape)
    np.add.at(d_transitions, lattice.steps(path)[1], 1.0)
    return Reduction(lattice.scores(path), d_emissions, d_transitions)


REDUCTIONS: dict[str, Callable[[Lattice], Reduction]] = {
    "softmax-margin": log_sum_exp,
    "max-margin": maximum,
}


def margin_loss(
    lattice: Lattice,
    gold: np.ndarray,
    name: str,
    margin: float | np.ndarray,
    prior: np.ndarray | None = None,
) -> Reduction:
    """The loss `name` against `gold`, bool and shaped like the emissions.

    `margin` may have a value for each label, the cost of giving that label wrongly.
    `prior` has a score for each label, which is added to the gold paths alone.
    A sequence whose gold labels form no legal path counts as unlabelled.
    """
    reduce = REDUCTIONS[name]
    weighed = lattice if prior is None else lattice._replace(emissions=lattice.emissions + prior)
    is_one_path = np.count_nonzero(gold) == len(gold) and gold.any(1).all()
    allowed = _of_path(weighed, gold.argmax(1)) if is_one_path else reduce(weighed.restricted(gold))
    impossible = np.isinf(allowed.values)
    if impossible.any():
        gold = gold | np.repeat(impossible, np.diff(lattice.bounds))[:, None]
        allowed = reduce(weighed.restricted(gold))
    costs = ~gold * np.asarray(margin, np.float32)
    return reduce(lattice._replace(emissions=lattice.emissions + costs)).minus(allowed)


def exclusion_loss(lattice: Lattice, start: int, labels: np.ndarray) -> Reduction:
    """-log(1 - P(y[start : start + len(labels)] = labels)), for a span known to be wrong.

    The value is that of the span's sequence alone; the gradients cover the whole lattice.
    """
    sequence, run = lattice.sequence_at(start)
    through = np.ones(sequence.emissions.shape, bool)
    span = np.arange(len(labels)) + start - run.start
    through[span] = np.arange(lattice.emissions.shape[1]) == labels[:, None]
    share = log_sum_exp(sequence.restricted(through)).minus(log_sum_exp(sequence))
    rest = np.maximum(-np.expm1(share.values), 1e-12)
    odds = np.exp(share.values[0]) / rest[0]
    d_emissions = np.zeros(lattice.emissions.shape)
    d_emissions[run] = odds * share.d_emissions
    return Reduction(-np.log(rest), d_emissions, odds * share.d_transitions)
