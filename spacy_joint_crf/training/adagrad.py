"""Adagrad for a network's weights, which thinc lacks."""

from thinc.api import Optimizer, get_array_module
from thinc.types import FloatsXd


class Adagrad(Optimizer):
    def __call__(
        self, key: tuple[int, str], weights: FloatsXd, gradient: FloatsXd, *, lr_scale: float = 1.0
    ) -> tuple[FloatsXd, FloatsXd]:
        xp = get_array_module(weights)
        gradient += self.L2 * weights
        self.mom2[key] = self.mom2.get(key, 0.0) + gradient**2
        weights -= lr_scale * self.learn_rate * gradient / xp.sqrt(self.mom2[key] + self.eps)
        gradient *= 0
        return weights, gradient


def create_adagrad(learn_rate: float = 0.01, L2: float = 1e-8, eps: float = 1e-6) -> Optimizer:
    return Adagrad(learn_rate, L2=L2, eps=eps, use_averages=False)
