"""The parser's neural scorer, over the encoder's vectors x.

    key[i], query[i], bias[i] = perceptron(x[i])
    arc(h, d)   = key[h] · query[d] + bias[d, direction and distance of the arc]
    label(h, d) = another perceptron(x[h], x[d])

A root's arc is the one from itself.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from ..compiled.affine import Affine
from ..compiled.jit import summing_kernel
from ..compiled.simd import LANES
from .encoder import no_gradient
from .network import Network, Weights
from .tree_discrete import Scored, distance_lanes


class Perceptron(nn.Module):
    """Two linear layers with a rectifier between them. `start_weights` gives them their sizes."""

    def __init__(self) -> None:
        super().__init__()
        self.hidden, self.output = nn.Linear(1, 1), nn.Linear(1, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.output(self.hidden(x).relu())

    def compile_weights(self, weights: Weights) -> Callable[[np.ndarray], np.ndarray]:
        return _CompiledPerceptron(weights)


class _CompiledPerceptron:
    def __init__(self, weights: Weights) -> None:
        self._hidden = Affine(weights["hidden.weight"], weights["hidden.bias"])
        self._output = Affine(weights["output.weight"], weights["output.bias"])

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return self._output(np.maximum(self._hidden(x), 0))


def start_weights(inputs: int, hidden: int, outputs: int) -> Weights:
    return {
        "hidden.weight": np.random.normal(0, inputs**-0.5, (hidden, inputs)),
        "hidden.bias": np.zeros(hidden),
        "output.weight": np.random.normal(0, hidden**-0.5, (outputs, hidden)),
        "output.bias": np.zeros(outputs),
    }


class NeuralScorer:
    """Scores the arcs and labels of one batch. Their gradients add up in `d_vectors`."""

    def __init__(self, arcs: Network, labels: Network, vectors: np.ndarray, is_train: bool) -> None:
        self._arcs, self._labels, self._vectors, self._is_train = arcs, labels, vectors, is_train
        self.d_vectors = np.zeros_like(vectors) if is_train else None

    def arcs(self, parts: np.ndarray) -> Scored:
        tokens, backprop_tokens = self._apply(self._arcs, self._vectors)
        lanes = distance_lanes(parts[0], parts[2])
        scores = np.empty(len(lanes), np.float32)
        _score_arcs(tokens, parts, lanes, scores)

        def backprop(d_scores: np.ndarray) -> None:
            d_tokens = np.zeros_like(tokens)
            _backprop_arcs(tokens, parts, lanes, d_scores.astype(np.float32), d_tokens)
            self.d_vectors += backprop_tokens(d_tokens)

        return scores, backprop

    def labels(self, tree: np.ndarray) -> Scored:
        pairs = np.hstack([self._vectors[tree], self._vectors])
        scores, backprop_pairs = self._apply(self._labels, pairs)

        def backprop(d_scores: np.ndarray) -> None:
            d_heads, d_dependents = torch.from_numpy(backprop_pairs(d_scores)).chunk(2, 1)
            self.d_vectors += d_dependents.index_add(0, torch.from_numpy(tree), d_heads).numpy()

        return scores, backprop

    def _apply(self, network: Network, x: np.ndarray) -> tuple[np.ndarray, Callable]:
        return network.begin_update((x,)) if self._is_train else (network.compiled(x), no_gradient)


@summing_kernel
def _score_arcs(
    tokens: np.ndarray, parts: np.ndarray, lanes: np.ndarray, scores: np.ndarray
) -> None:
    # scores[p] = key[h] · query[d] + bias[d, lanes[p]], where tokens[i] = key[i], query[i], bias[i]
    width = (tokens.shape[1] - LANES) // 2
    for p in range(len(scores)):
        key, query = tokens[parts[0, p]], tokens[parts[2, p], width:]
        total = query[width + lanes[p]]
        for k in range(width):
            total += key[k] * query[k]
        scores[p] = total


@summing_kernel
def _backprop_arcs(
    tokens: np.ndarray,
    parts: np.ndarray,
    lanes: np.ndarray,
    d_scores: np.ndarray,
    d_tokens: np.ndarray,
) -> None:
    # d_key[h] += d_scores[p] * query[d];  d_query[d] += d_scores[p] * key[h]
    width = (tokens.shape[1] - LANES) // 2
    for p in range(len(d_scores)):
        h, d, gradient = parts[0, p], parts[2, p], d_scores[p]
        if gradient != 0:
            key, query = tokens[h], tokens[d, width:]
            d_key, d_query = d_tokens[h], d_tokens[d, width:]
            d_query[width + lanes[p]] += gradient
            for k in range(width):
                d_key[k] += gradient * query[k]
            for k in range(width):
                d_query[k] += gradient * key[k]
