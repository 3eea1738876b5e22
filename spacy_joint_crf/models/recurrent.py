"""Stacked bidirectional LSTMs in PyTorch, over sequences laid end to end.

Padding every sentence to the longest would triple the work, and PyTorch's packed sequences miss
its fast kernels. So several sentences share a lane of the batch. Between them, one extra input
shuts the input and forget gates, which returns the state to exactly zero.
"""

import numpy as np
import torch
from torch import nn

from ..compiled.lstm import CompiledLSTM
from .network import Weights

_SHUT = -100.0
_SIDES = ("l0", "l0_reverse")


class Recurrent(nn.Module):
    def __init__(self, inputs: int, hidden: int, depth: int) -> None:
        super().__init__()
        sizes = [inputs] + [2 * hidden] * (depth - 1)
        self.layers = nn.ModuleList(nn.LSTM(n + 1, hidden, bidirectional=True) for n in sizes)

    def reset_parameters(self) -> None:
        for layer in self.layers:
            layer.reset_parameters()

    def forward(self, x: torch.Tensor, bounds: np.ndarray, dropout: float) -> torch.Tensor:
        cells, steps, lanes = _lay_out(bounds)
        places = torch.from_numpy(cells).to(x.device)
        # Where the processor has 16-bit floats, they more than double the speed.
        short = x.is_cpu and torch.cpu.get_capabilities().get("avx512_bf16", False)
        for layer in self.layers:
            for side in _SIDES:
                getattr(layer, f"weight_ih_{side}").data[: 2 * layer.hidden_size, -1] = _SHUT
            grid = x.new_zeros(steps * lanes, layer.input_size)
            grid[:, -1] = 1.0
            grid.index_copy_(0, places, nn.functional.pad(drop(x, dropout), (0, 1)))
            with torch.autocast("cpu", enabled=short):
                states, _ = layer(grid.view(steps, lanes, -1))
            x = states.flatten(0, 1).index_select(0, places).float()
        return drop(x, dropout)

    def compile_weights(self, weights: Weights) -> list[CompiledLSTM]:
        def stacked(layer: int, name: str) -> np.ndarray:
            arrays = [weights[f"layers.{layer}.{name}_{side}"] for side in _SIDES]
            return np.stack(arrays, dtype=np.float32)

        return [
            CompiledLSTM(
                stacked(k, "weight_ih")[:, :, :-1],
                stacked(k, "weight_hh"),
                stacked(k, "bias_ih") + stacked(k, "bias_hh"),
            )
            for k in range(len(self.layers))
        ]


def drop(x: torch.Tensor, rate: float) -> torch.Tensor:
    """Dropout, with a mask from random bytes: PyTorch's own takes as long as a small LSTM."""
    if not rate:
        return x
    noise = np.random.randint(0, 256, tuple(x.shape), dtype=np.uint8)
    return x * torch.from_numpy((noise >= 256 * rate) * np.float32(1 / (1 - rate))).to(x.device)


def _lay_out(bounds: np.ndarray) -> tuple[np.ndarray, int, int]:
    """Each position's cell in a (steps, lanes) grid, filled longest sequence first."""
    lengths = np.diff(bounds)
    steps = _round_up(max(int(lengths.max()), 48), bits=2)
    filled: list[int] = []
    lanes, offsets = np.empty((2, len(lengths)), np.intp)
    for s in np.argsort(-lengths, kind="stable").tolist():
        length = int(lengths[s])
        lane = next((k for k, used in enumerate(filled) if used + length <= steps), len(filled))
        if lane == len(filled):
            filled.append(0)
        lanes[s], offsets[s] = lane, filled[lane]
        filled[lane] += length + 1
    times = np.arange(bounds[-1]) + np.repeat(offsets - bounds[:-1], lengths)
    width = _round_up(len(filled), bits=3)
    return times * width + np.repeat(lanes, lengths), steps, width


def _round_up(size: int, bits: int) -> int:
    """Keep to a few shapes: PyTorch compiles a kernel for each, and holds megabytes for it."""
    unit = 1 << max(size.bit_length() - bits, 0)
    return -(-size // unit) * unit
