"""A BiLSTM over embeddings of template features."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from thinc.api import Model, NumpyOps

from ..compiled.simd import LANES, padded
from ..features.templates import Featurizer
from ..features.units import Units
from .encoder import Inputs, Shape, Templates, make_noise, no_gradient, scaled
from .network import Network
from .recurrent import Recurrent
from .sparse import Learning, SparseTable

_OPS = NumpyOps()


def build_bilstm_v1(
    inputs: list[list[str]],
    input_width: int,
    width: int,
    depth: int = 1,
    window: int = 0,
    characters: Model | None = None,
    learn_rate: float = 0.1,
    rarity: float = 1.0,
    prune: float = 0.0,
    dropout_scale: float = 1.0,
) -> Model[Inputs, np.ndarray]:
    """Embed each unit's features, and run a BiLSTM over each sentence.

    inputs: groups of templates. A group's embeddings are summed, and the sums are concatenated.
    input_width: the size of an embedding.
    width: the size of the output, half for each direction.
    depth: the number of layers.
    window: how many neighbours on each side join a unit's input.
    characters: another BiLSTM.v1, which reads each unit's characters. Its maximum joins the input.
    learn_rate, rarity, prune: for the embeddings, as in ChainCRF.v1.
    dropout_scale: values in and out of the LSTM are dropped at this multiple of the features' rate.
    """
    if not inputs or not all(inputs):
        raise ValueError(
            f'BiLSTM inputs are groups of templates, as in [["word[0]"]], not {inputs}.'
        )
    if min(input_width, width, depth) < 1 or width % 2 or window < 0:
        raise ValueError(
            "A BiLSTM needs a positive input_width and depth, a positive even width and a window "
            f"of 0 or more, not {input_width}, {depth}, {width} and {window}."
        )
    size = len(inputs) * input_width + (characters.get_dim("nO") if characters else 0)
    learning = Learning(learn_rate, smoothing=1e-3, rarity=rarity, prune=prune)
    tables = [SparseTable(padded(input_width), learning) for _ in inputs]
    ends = np.cumsum([len(group) for group in inputs]).tolist()
    needs_padding = input_width % LANES or width // 2 % LANES
    return Model(
        "bilstm",
        bilstm_forward,
        init=bilstm_init,
        layers=[characters] if characters else [],
        shims=[Network(Recurrent(size * (2 * window + 1), width // 2, depth)), *tables],
        dims={"nO": width},
        attrs={
            "templates": Templates(template for group in inputs for template in group),
            "groups": [
                slice(end - len(group), end) for group, end in zip(inputs, ends, strict=True)
            ],
            "shape": Shape(groups=len(inputs), input_width=input_width, depth=depth, window=window),
            "is_plain": depth == 1 and not (window or characters or needs_padding),
            # thinc saves plain values, and a base's would then replace this config's.
            "own_dropout": partial(scaled, scale=dropout_scale),
            "speller": Featurizer(characters.attrs["templates"]) if characters else None,
        },
    )


def bilstm_init(model: Model, X: Any = None, Y: None = None) -> None:
    network, *tables = model.shims
    network.reset()
    for table in tables:
        table.reset(table.width)
    for layer in model.layers:
        layer.initialize()


def bilstm_forward(model: Model, inputs: Inputs, is_train: bool) -> tuple[np.ndarray, Callable]:
    if not isinstance(inputs, Inputs):
        raise ValueError(
            "spacy_joint_crf.BiLSTM.v1 works only inside a joint CRF, not with `spacy pretrain`."
            " To learn from raw text, run `spacy joint-crf pretrain`."
        )
    units, keys, noise = inputs
    network, *tables = model.shims
    width, window = model.attrs["shape"]["input_width"], model.attrs["shape"]["window"]
    pieces, callbacks = [], []
    for table, group in zip(tables, model.attrs["groups"], strict=True):
        if noise is None:
            piece = table.packed.sums(keys[group])
        else:
            piece, callback = table.begin_update((keys[group], noise))
            callbacks.append(callback)
        pieces.append(piece[:, :width])
    if model.layers:
        piece, callback = _read_characters(model, inputs, is_train)
        pieces.append(piece)
        callbacks.append(callback)
    x = np.hstack(pieces) if len(pieces) > 1 else np.ascontiguousarray(pieces[0])
    if window:
        lengths = np.diff(units.bounds).astype(np.int32)
        x = _OPS.seq2col(x, window, lengths=lengths)
    if noise is None:
        for layer in network.compiled:
            x = layer(x, units.bounds)
        return x, no_gradient
    dropout = model.attrs["own_dropout"](noise.dropout)
    states, backprop_network = network.begin_update((x, units.bounds, dropout))

    def backprop(d_states: np.ndarray) -> None:
        d_x = backprop_network(d_states)
        if window:
            d_x = _OPS.backprop_seq2col(d_x, window, lengths=lengths)
        ends = np.cumsum([piece.shape[1] for piece in pieces])
        for callback, d_piece in zip(callbacks, np.hsplit(d_x, ends[:-1]), strict=True):
            callback(d_piece)

    return states, backprop


def _read_characters(model: Model, inputs: Inputs, is_train: bool) -> tuple[np.ndarray, Callable]:
    """The maximum over each unit's characters of the inner BiLSTM's states."""
    units, _, noise = inputs
    lengths = np.minimum(units.ends - units.starts, 32).astype(np.int32)
    bounds = np.cumsum([0, *lengths], dtype=np.intp)
    starts = np.arange(bounds[-1]) + np.repeat(units.starts - bounds[:-1], lengths)
    letters = Units(units.text, units.codes, starts, starts + 1, bounds)
    noise = noise and make_noise(letters, noise.dropout)
    states, backprop = model.layers[0](
        Inputs(letters, model.attrs["speller"](letters), noise), is_train
    )
    top, which = _OPS.reduce_max(states, lengths)
    return top, lambda d_top: backprop(_OPS.backprop_reduce_max(d_top.copy(), which, lengths))
