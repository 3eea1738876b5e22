"""The linear layer from the encoder's vectors to a score for each label."""

from torch import nn

from ..compiled.affine import Affine
from .network import Weights


class Output(nn.Linear):
    """It starts at zero, so that an untrained network adds no noise to the templates' scores."""

    def reset_parameters(self) -> None:
        nn.init.zeros_(self.weight)
        nn.init.zeros_(self.bias)

    def compile_weights(self, weights: Weights) -> Affine:
        return Affine(weights["weight"], weights["bias"])
