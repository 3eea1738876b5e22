"""A chain CRF's prediction as one compiled call.

On a single sentence, the Python between the layers takes as long as their kernels. For models of
the default shape, this calls the same kernels in the same order with nothing in between.
"""

import numpy as np
from thinc.api import Model

from ..compiled.affine import affine
from ..compiled.jit import allocating_kernel
from ..compiled.lstm import recur
from ..features.templates import combine
from .packed import Arrays, add_features, number_columns

_GROUPS = 4  # Every model passes this many tables of embeddings, so that one kernel serves all.


def fused_ends(nodes_end: int, edges_end: int, encoder: Model | None = None) -> np.ndarray | None:
    """The rows of the keys at which each table's templates end, if the encoder can be fused."""
    groups = encoder.attrs["groups"] if encoder and encoder.name == "bilstm" else []
    if encoder and not (0 < len(groups) <= _GROUPS and encoder.attrs["is_plain"]):
        return None
    return np.array([nodes_end, edges_end, *(edges_end + group.stop for group in groups)])


def fused_arrays(model: Model) -> tuple | None:
    """The first arguments of `score`: the model's present weights, if it can be fused."""
    ends, (nodes, edges, *outputs, meta) = model.attrs["layout"].fused_ends, model.shims
    if ends is None or meta:
        return None
    network = None
    for encoder in model.layers:
        recurrent, *tables = encoder.shims
        [lstm], embeddings = recurrent.compiled, tuple([table.packed.arrays for table in tables])
        embeddings += embeddings[:1] * (_GROUPS - len(tables))
        network = embeddings, lstm.project.arrays, lstm.arrays, outputs[0].compiled.arrays
    discrete = ends, model.attrs["featurizer"].arrays, nodes.packed.arrays, edges.packed.arrays
    return discrete, network


@allocating_kernel
def score(
    discrete: tuple[np.ndarray, tuple, Arrays, Arrays],
    network: tuple | None,
    columns: np.ndarray,
    bounds: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A lattice's emissions, transitions and edges, from the attributes' columns."""
    ends, templates, nodes, edges = discrete
    size, width, first = columns.shape[1], nodes[1].shape[1], np.intp(0)
    emissions, which = np.zeros((size, width), np.float32), np.empty(size, np.intp)
    keys = np.empty((ends[-1], size), np.uint64)
    combine(templates, columns, bounds, keys)
    if network is not None:
        embeddings, project, lstm, output = network
        embedded, n_gates = embeddings[0][1].shape[1], project[1].shape[1]
        # Most words of a batch are repeats, which are embedded and projected only once.
        inputs = number_columns(keys[ends[1] :], which)
        x = np.zeros((inputs.shape[1], embedded * (len(ends) - 2)), np.float32)
        for g in range(len(ends) - 2):
            group = inputs[ends[g + 1] - ends[1] : ends[g + 2] - ends[1]]
            add_features(embeddings[g], group, x, g * embedded)
        gates = np.empty((len(x), n_gates), np.float32)
        states = np.empty((size, n_gates // 4), np.float32)
        affine(project, x, gates)
        recur(lstm, gates, which, bounds, states)
        affine(output, states, emissions)
    add_features(nodes, keys[: ends[0]], emissions, first)
    distinct = number_columns(keys[ends[0] : ends[1]], which)
    transitions = np.zeros((distinct.shape[1], width * width), np.float32)
    add_features(edges, distinct, transitions, first)
    return emissions, transitions.reshape(-1, width, width), which
