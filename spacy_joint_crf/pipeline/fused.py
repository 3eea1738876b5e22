"""From a short text to its tokens, with little or no Python on the way.

The tokenizer gets one text at a time, and on a sentence the Python between the segmenter's kernels
takes longer than they do. This calls the same kernels in the same order with nothing in between.
"""

from typing import Any

import numpy as np
from thinc.api import Model

from ..compiled.jit import allocating_kernel
from ..crf.chain import run_viterbi
from ..features.attributes import compiled_columns
from ..features.characters import character_table, encode
from ..features.rules import find_gaps
from ..features.sentences import sentence_roles, split_sentences
from ..features.units import MAX_SEQUENCE, list_characters
from ..models.fused import fused_arrays, score
from .schemes import ChunkScheme, forbid
from .tokens import write_tokens


def find_tokens(model: Model, scheme: ChunkScheme, text: str, compiled: bool) -> np.ndarray | None:
    """The array of tokens, or None if the text or the model needs the full way.

    compiled: run the steps as one kernel. That saves about a quarter of the time, but adds seconds
        to the first call after installing, and beside the making of a `Doc` the saving is small.
    """
    attributes = model.attrs["featurizer"].attributes
    if (
        len(text) > MAX_SEQUENCE
        or not attributes.are_compiled
        or not (fused := fused_arrays(model))
    ):
        return None
    codes, tokens = encode(text), np.empty((5, len(text)), np.uint64)
    given = codes, character_table(), sentence_roles(), find_gaps(text, codes)
    labels = scheme.arrays, scheme.closes, scheme.n_labels
    steps: Any = _find_tokens
    steps = steps if compiled else steps.py_func
    return tokens[:, : steps(*given, attributes.arrays, *fused, *labels, tokens)]


@allocating_kernel
def _find_tokens(
    codes: np.ndarray,
    table: np.ndarray,
    roles: np.ndarray,
    gaps: np.ndarray,
    attributes: tuple,
    discrete: tuple,
    network: tuple | None,
    scheme: tuple[np.ndarray, np.ndarray],
    closes: np.ndarray,
    n_labels: int,
    tokens: np.ndarray,
) -> int:
    opens, units = np.zeros(len(codes), np.bool_), np.empty((3, len(codes) + 1), np.intp)
    split_sentences(codes, roles, gaps, opens)
    n, m = list_characters(codes, table, gaps, opens, units)
    starts, ends, bounds = units[0, :n], units[1, :n], units[2, : m + 1]
    text = codes, table, starts, ends, bounds
    columns = compiled_columns(attributes, *text, np.bool_(False), 0.0, np.intp(0))
    emissions, transitions, edges = score(discrete, network, columns, bounds)
    forbid(scheme, gaps[starts], bounds, emissions, transitions, emissions, transitions)
    best, path = np.empty(emissions.shape, np.float32), np.empty(n, np.intp)
    run_viterbi(emissions, transitions, edges, bounds, n_labels, best, path)
    return write_tokens(codes, starts, ends, closes[path], opens, tokens)
