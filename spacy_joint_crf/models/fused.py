"""A chain CRF's prediction as one compiled call.

On a single sentence, the Python between the layers takes as long as their kernels. For models of
the default shape, this calls the same kernels in the same order with nothing in between.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from thinc.api import Model

from ..compiled.affine import affine
from ..compiled.jit import allocating_kernel
from ..compiled.lstm import recur
from ..crf.chain import Lattice
from ..features.templates import combine
from ..features.units import Units
from .packed import Arrays, add_features, number_columns

_GROUPS = 4  # Every model passes this many tables of embeddings, so that one kernel serves all.


def fuse(
    nodes_end: int, edges_end: int, encoder: Model | None = None
) -> Callable[[Model, Units], Lattice] | None:
    """The function that predicts, if the encoder suits it. The ends are rows of the keys."""
    groups = encoder.attrs["groups"] if encoder and encoder.name == "bilstm" else []
    if encoder and not (0 < len(groups) <= _GROUPS and encoder.attrs["is_plain"]):
        return None
    return partial(
        _predict, np.array([nodes_end, edges_end, *(edges_end + g.stop for g in groups)])
    )


def _predict(ends: np.ndarray, model: Model, units: Units) -> Lattice:
    featurizer, (nodes, edges, output, *_) = model.attrs["featurizer"], model.shims
    network = None
    for encoder in model.layers:
        recurrent, *tables = encoder.shims
        [lstm], embeddings = recurrent.compiled, tuple([table.packed.arrays for table in tables])
        embeddings += embeddings[:1] * (_GROUPS - len(tables))
        network = embeddings, lstm.project.arrays, lstm.arrays, output.compiled.arrays
    discrete = featurizer.arrays, nodes.packed.arrays, edges.packed.arrays
    columns, size = featurizer.attributes.columns(units), len(units.starts)
    emissions, which = np.zeros((size, nodes.width), np.float32), np.empty(size, np.intp)
    transitions = _score(columns, units.bounds, ends, *discrete, network, emissions, which)
    return Lattice(emissions, transitions, which, units.bounds, model.get_dim("nO"))


@allocating_kernel
def _score(
    columns: np.ndarray,
    bounds: np.ndarray,
    ends: np.ndarray,
    templates: tuple[np.ndarray, ...],
    nodes: Arrays,
    edges: Arrays,
    network: tuple | None,
    emissions: np.ndarray,
    which: np.ndarray,
) -> np.ndarray:
    """Fill `emissions` and `which`, and return the transitions."""
    (size, width), first = emissions.shape, np.intp(0)
    keys = np.empty((ends[-1], size), np.uint64)
    combine(templates, columns, bounds, keys)
    if network is not None:
        embeddings, project, lstm, output = network
        embedded, n_gates = embeddings[0][1].shape[1], project[1].shape[1]
        x = np.zeros((size, embedded * (len(ends) - 2)), np.float32)
        for g in range(len(ends) - 2):
            add_features(embeddings[g], keys[ends[g + 1] : ends[g + 2]], x, g * embedded)
        gates = np.empty((size, n_gates), np.float32)
        states = np.empty((size, n_gates // 4), np.float32)
        affine(project, x, gates)
        recur(lstm, gates, bounds, states)
        affine(output, states, emissions)
    add_features(nodes, keys[: ends[0]], emissions, first)
    distinct = number_columns(keys[ends[0] : ends[1]], which)
    transitions = np.zeros((distinct.shape[1], width * width), np.float32)
    add_features(edges, distinct, transitions, first)
    return transitions.reshape(-1, width, width)
