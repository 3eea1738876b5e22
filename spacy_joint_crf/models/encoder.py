"""The neural side's view of a batch: a vector for each unit, from our BiLSTM or any Tok2Vec."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import srsly
from spacy.tokens import Doc
from thinc.api import Model, deserialize_attr, serialize_attr

from ..features.templates import Featurizer
from ..features.units import Units
from .sparse import Noise


class Inputs(NamedTuple):
    units: Units
    keys: np.ndarray  # (templates, units), of the templates in the encoder's `attrs["templates"]`
    noise: Noise | None  # in training


class Templates(list[str]):
    """An encoder's templates. They come from the config, and loading a model leaves them alone."""


class Shape(dict[str, int]):
    """The options that size a layer's weights. Loading checks them, as kernels cannot."""


def make_noise(units: Units, dropout: float) -> Noise:
    sums = np.add.reduceat(units.codes[units.starts], units.bounds[:-1], dtype=np.uint32)
    return Noise(dropout, np.repeat(np.uint32(1) << sums % 32, np.diff(units.bounds)))


def no_gradient(d_output: np.ndarray) -> None:
    raise ValueError("A prediction has no gradient. Call begin_update to get one.")


def scaled(dropout: float, scale: float) -> float:
    return min(max(dropout * scale, 0.0), 0.9)


def as_encoder(tok2vec: Model) -> Model[Inputs, np.ndarray]:
    """`tok2vec` itself if it reads `Inputs`, or else a layer that gives it the batch's `Doc`s."""
    if "templates" in tok2vec.attrs:
        return tok2vec
    return Model(
        "with_docs",
        with_docs_forward,
        init=with_docs_init,
        layers=[tok2vec],
        dims={"nO": None},
        attrs={"templates": []},
    )


def reads_docs(model: Model) -> bool:
    """Whether a Tok2Vec is inside, which must be given each batch whole."""
    return any(layer.name == "with_docs" for layer in model.layers)


def with_docs_init(model: Model, X: list[Doc] | None = None, Y: None = None) -> None:
    tok2vec = model.layers[0].initialize(X=X)
    width = tok2vec.get_dim("nO") if tok2vec.has_dim("nO") else tok2vec.predict(X)[0].shape[1]
    model.set_dim("nO", width)


def with_docs_forward(model: Model, inputs: Inputs, is_train: bool) -> tuple[np.ndarray, Callable]:
    docs, positions = list(inputs.units.docs), inputs.units.positions
    arrays, backprop_tok2vec = model.layers[0](docs, is_train)
    ops = model.layers[0].ops
    tokens = ops.to_numpy(ops.flatten(arrays))

    def backprop(d_units: np.ndarray) -> None:
        d_tokens = np.zeros_like(tokens)
        d_tokens[positions] = d_units
        backprop_tok2vec(ops.unflatten(ops.asarray(d_tokens), [len(doc) for doc in docs]))

    return tokens[positions], backprop


@serialize_attr.register(Featurizer)
def _save_featurizer(_: Featurizer, value: Featurizer, name: str, model: Model) -> bytes:
    return srsly.msgpack_dumps(value.to_dict())


@deserialize_attr.register(Featurizer)
def _load_featurizer(featurizer: Featurizer, data: bytes, name: str, model: Model) -> Featurizer:
    featurizer.from_dict(srsly.msgpack_loads(data))
    return featurizer


@deserialize_attr.register(Templates)
def _keep_templates(templates: Templates, data: bytes, name: str, model: Model) -> Templates:
    return templates


@deserialize_attr.register(Shape)
def _check_shape(shape: Shape, data: bytes, name: str, model: Model) -> Shape:
    for option, saved in srsly.msgpack_loads(data).items():
        if shape[option] != saved:
            raise ValueError(
                f"The saved model has {option} = {saved}, but this component's config has "
                f"{shape[option]}. A trained network takes new templates within its groups of "
                "inputs, but keeps its sizes."
            )
    return shape


@serialize_attr.register(Shape)
def _save_shape(_: Shape, value: Shape, name: str, model: Model) -> bytes:
    return srsly.msgpack_dumps(dict(value))
