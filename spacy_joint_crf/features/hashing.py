"""64-bit hashes, and a hash table from them to small integers.

A table is one uint64 array. A slot holds a value in its low bits and the rest of the key above
it, so a lookup touches one cache line. An empty slot is 0, and so is the value of a missing key.
"""

import numpy as np

from ..compiled.jit import kernel

SEED = np.uint64(0x243F6A8885A308D3)
_ODD = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)


@kernel
def mix(state: np.uint64, value: int) -> np.uint64:
    """The hash of a sequence, from the hash of all before its last value."""
    product = (state ^ np.uint64(value)) * _ODD
    return product ^ (product >> _HALF)


@kernel
def chance(key: np.uint64, salt: int) -> float:
    """A number in [0, 1) that depends on both arguments as if at random."""
    return (mix(mix(key, np.uint64(salt)), np.uint64(1)) >> _HALF) * 2.0**-32


@kernel
def home(slots: np.ndarray, key: np.uint64) -> np.uint64:
    """The first slot in which to look for a key."""
    return ((key >> _HALF) * np.uint64(len(slots))) >> _HALF


@kernel
def locate(slots: np.ndarray, key: np.uint64, value_mask: np.uint64) -> np.uint64:
    """The slot that holds a key, or else the empty one where it belongs."""
    slot = home(slots, key)
    while slots[slot] ^ key > value_mask and slots[slot] != 0:
        slot += np.uint64(1)
        if slot == np.uint64(len(slots)):
            slot = np.uint64(0)
    return slot


def build_slots(entries: np.ndarray, capacity: int) -> np.ndarray:
    """A table of distinct `entries`, with room for `capacity` in all. Zeros are ignored."""
    slots = np.zeros(2 * capacity + 1, np.uint64)
    _place(slots, entries)
    return slots


@kernel
def _place(slots: np.ndarray, entries: np.ndarray) -> None:
    for entry in entries:
        if entry != 0:
            slots[locate(slots, entry, np.uint64(0))] = entry
