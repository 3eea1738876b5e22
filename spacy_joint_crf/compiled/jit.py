"""The decorators that compile our kernels."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba


def _compile(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    # Most kernels are handed all their arrays, so numba's runtime need not count references.
    options = {"_nrt": False, "no_cfunc_wrapper": True} | options
    jit = partial(numba.njit, nogil=True, error_model="numpy", **options)
    try:
        return jit(cache=True)(function)
    except RuntimeError:  # Neither the package folder nor the user's cache folder is writable.
        return jit()(function)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, with arithmetic in the order written."""
    return _compile(function)


def allocating_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A `kernel` that may make arrays."""
    return _compile(function, _nrt=True)


def summing_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, and let the compiler reorder sums so that they vectorise."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})
