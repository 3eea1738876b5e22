"""The decorators that compile our kernels."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

_SOURCES = hashlib.sha256(
    b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("[!.]*.py")))
).digest()


class _Cache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # A kernel holds the code of those that it calls, but numba watches only its own file, and
        # pip leaves the cache in place when it upgrades.
        self._cache_file._source_stamp = self._cache_file._source_stamp, _SOURCES

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """numba's own first sets up the compiler, in half a second and 25 MB. A hit needs none."""
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            try:
                return self._load_overload(sig, target_context)
            except EOFError, UnpicklingError:
                self.flush()
        return None


def _compile(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    # Most kernels are handed all their arrays, so numba's runtime need not count references.
    options = {"_nrt": False, "no_cfunc_wrapper": True} | options
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    # It raises if neither the package folder nor the user's cache folder is writable.
    with suppress(RuntimeError):
        compiled._cache = _Cache(function)
    return compiled


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, with arithmetic in the order written."""
    return _compile(function)


def allocating_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A `kernel` that may make arrays."""
    return _compile(function, _nrt=True)


def summing_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, and let the compiler reorder sums so that they vectorise."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})
