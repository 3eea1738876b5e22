"""A PyTorch module that trains inside thinc and predicts through compiled code."""

import ctypes
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import srsly
import torch
from thinc.api import Optimizer, PyTorchShim, torch2xp, xp2torch

from .averaging import mass

Weights = dict[str, np.ndarray]

_STEPS_TO_A_TRIM = 100


class Network(PyTorchShim):
    """The module's `compile_weights(weights)` makes what predicts.

    That gets the weights as they are saved: averaged, and rounded to 16 bits.
    """

    def __init__(self, module: torch.nn.Module) -> None:
        super().__init__(module)
        self.module = module
        self._restart()

    def _restart(self) -> None:
        # A new id, so that the optimizer does not apply its old moments to the new weights.
        self.id = PyTorchShim(None).id
        self._steps = 0
        self._averages = {name: p.detach().clone() for name, p in self.module.named_parameters()}
        self.__dict__.pop("compiled", None)

    def reset(self) -> None:
        self.module.reset_parameters()
        self._restart()

    @property
    def weights(self) -> Weights:
        return {name: p.cpu().numpy().astype("<f2") for name, p in self._averages.items()}

    @weights.setter
    def weights(self, weights: Weights) -> None:
        """The shapes may differ from the present ones."""
        for name, array in weights.items():
            layer, _, leaf = name.rpartition(".")
            parameter = torch.from_numpy(array.astype(np.float32)).to(self.device)
            setattr(self.module.get_submodule(layer), leaf, torch.nn.Parameter(parameter))
        self._restart()

    @cached_property
    def compiled(self) -> Any:
        return self.module.compile_weights(self.weights)

    def begin_update(self, inputs: tuple[Any, ...]) -> tuple[np.ndarray, Callable]:
        """The module's output, and a callback from its gradient to that of the first input."""
        first = torch.from_numpy(inputs[0]).to(self.device).requires_grad_()
        with _one_thread():
            output = self.module(first, *inputs[1:])

        def backprop(d_output: np.ndarray) -> np.ndarray:
            with _one_thread():
                output.backward(torch.from_numpy(d_output).to(output))
            return first.grad.cpu().numpy()

        return output.detach().cpu().numpy(), backprop

    def finish_update(self, optimizer: Optimizer) -> None:
        if all(p.grad is None for p in self.module.parameters()):
            return
        self._steps += 1
        share = 1 - mass(self._steps - 1) / mass(self._steps)
        with _one_thread():
            for name, parameter in self.module.named_parameters():
                values, gradient = parameter.detach(), parameter.grad
                moved, _ = optimizer((self.id, name), torch2xp(values), torch2xp(gradient))
                # In place, because cuDNN keeps an LSTM's weights in one block.
                values.copy_(xp2torch(moved))
                self._averages[name] = self._averages[name].to(values.device).lerp_(values, share)
            self.module.zero_grad()
        self.__dict__.pop("compiled", None)
        if self._steps % _STEPS_TO_A_TRIM == 0:
            _trim_heap()

    def __getstate__(self) -> bytes:
        # Left to `multiprocessing`, each tensor would take a file descriptor, and they run out.
        return pickle.dumps(
            {key: value for key, value in self.__dict__.items() if key != "compiled"}
        )

    def __setstate__(self, state: bytes) -> None:
        self.__dict__.update(pickle.loads(state))

    def to_bytes(self) -> bytes:
        return srsly.msgpack_dumps(self.weights)

    def from_bytes(self, data: bytes) -> Network:
        self.weights = srsly.msgpack_loads(data)
        return self


def _trim_heap() -> None:
    """PyTorch's aligned blocks leave holes that glibc keeps: about a megabyte for each step."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)


@contextmanager
def _one_thread() -> Iterator[None]:
    """Layers this small gain nothing from threads, and results would depend on their number."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
