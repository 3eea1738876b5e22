"""The scores of a linear-chain CRF: a discrete scorer, a neural scorer, or their sum.

    emission   = W · encoder(x)[i] + the rows of the node features at i
    transition = tau               + the rows of the edge features at i

Trained only as a sum, the templates fit the training set first and leave the network little to
learn from. So training also asks each scorer for the answer alone, at twice its scores.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from thinc.api import Model, set_dropout_rate

from ..compiled.simd import LANES, fit_shape, padded
from ..crf.chain import Lattice
from ..crf.loss import Reduction
from ..features.templates import BIAS, Featurizer
from ..features.units import Units
from .encoder import Inputs, as_encoder, make_noise, scaled
from .fused import fused_arrays, fused_ends, score
from .meta import MetaScorer
from .modes import Mode, check_mode
from .network import Network
from .output import Output
from .packed import distinct_columns
from .sparse import Learning, SparseTable

NETWORK, META = "network", "meta features"


@dataclass(frozen=True)
class Layout:
    """Which rows of the featurizer's keys go where."""

    nodes: slice
    edges: slice
    encoder: slice
    solo: float
    dropout_scale: float
    # Not an attribute of its own: thinc would save an array, and a base's would replace this one.
    fused_ends: np.ndarray | None


def build_chain_crf_v1(
    tok2vec: Model | None = None,
    node_templates: list[str] = [],  # noqa: B006
    edge_templates: list[str] = [],  # noqa: B006
    mode: Mode = "joint",
    solo: float = 0.5,
    learn_rate: float = 0.1,
    rarity: float = 1.0,
    prune: float = 0.05,
    dropout_scale: float = 1.0,
) -> Model[Units, list[Lattice]]:
    """Score every labelling of a batch.

    tok2vec: spacy_joint_crf.BiLSTM.v1, or any spaCy Tok2Vec or listener.
    node_templates, edge_templates: the features of a label, and of a pair of labels.
    mode: "discrete" leaves out tok2vec, and "neural" the templates.
    solo: the share of the joint model's loss that goes to each scorer alone.
    learn_rate: Adagrad's rate for the templates' weights.
    rarity: with dropout, a feature of c <= 8 sentences is hidden with chance rarity / (c + rarity).
    prune: a feature with no larger weight is left out of the trained model.
    dropout_scale: features are dropped at this multiple of the training's dropout rate.

    The output is the lattice of the sum, followed in training by each scorer's own.
    """
    check_mode(mode, tok2vec, node_templates=node_templates)
    if not 0 <= solo <= 1:
        raise ValueError(f"solo is a share from 0 to 1, not {solo}.")
    nodes = [] if mode == "neural" else node_templates
    edges = list(dict.fromkeys([BIAS] if mode == "neural" else [BIAS, *edge_templates]))
    encoders = [as_encoder(tok2vec)] if tok2vec and mode != "discrete" else []
    inputs = [template for encoder in encoders for template in encoder.attrs["templates"]]
    a, b = len(nodes), len(nodes) + len(edges)
    node_learning = Learning(learn_rate, smoothing=0.1, threshold=0.05, rarity=rarity, prune=prune)
    return Model(
        "chain_crf",
        chain_crf_forward,
        init=chain_crf_init,
        layers=encoders,
        shims=[
            SparseTable(LANES, node_learning),
            SparseTable(LANES**2, Learning(learn_rate, smoothing=1.0, threshold=0.05)),
            *(Network(Output(1, LANES)) for _ in encoders),
            MetaScorer(),
        ],
        dims={"nO": None},
        refs={"tok2vec": tok2vec} if encoders else {},
        attrs={
            "featurizer": Featurizer([*nodes, *edges, *inputs]),
            "layout": Layout(
                slice(a),
                slice(a, b),
                slice(b, None),
                solo if mode == "joint" else 0,
                dropout_scale,
                fused_ends(a, b, *encoders),
            ),
            "dropout_rate": 0.0,
            "resize_output": resize_output,
        },
    )


def chain_crf_init(model: Model, X: Any = None, Y: None = None) -> None:
    """Forget what was learned. X is a few `Doc`s, for a Tok2Vec."""
    nodes, edges, *outputs, meta = model.shims
    meta.reset()
    width = nodes.width
    nodes.reset(width)
    edges.reset(width**2)
    for encoder, output in zip(model.layers, outputs, strict=True):
        size = encoder.initialize(X=X).get_dim("nO")
        output.weights = {"weight": np.zeros((width, size)), "bias": np.zeros(width)}


def resize_output(model: Model, n_labels: int) -> Model:
    """Make room for labels at the end. They start with zero weights."""
    nodes, edges, *outputs, _ = model.shims
    old, new = nodes.width, padded(max(n_labels, 1))
    model.set_dim("nO", n_labels, force=True)
    if new != old:
        nodes.reshape(lambda rows: fit_shape(rows, len(rows), new))
        edges.reshape(
            lambda rows: fit_shape(rows.reshape(-1, old, old), len(rows), new, new).reshape(
                -1, new**2
            )
        )
        for output in outputs:
            output.weights = {k: fit_shape(w, new, *w.shape[1:]) for k, w in output.weights.items()}
    return model


def chain_crf_forward(model: Model, units: Units, is_train: bool) -> tuple[list[Lattice], Any]:
    if is_train:
        return _begin_update(model, units)
    layout, (nodes, edges, *outputs, meta) = model.attrs["layout"], model.shims
    if fused := fused_arrays(model):
        columns = model.attrs["featurizer"].attributes.columns(units)
        emissions, transitions, which = score(*fused, columns, units.bounds)
        return [Lattice(emissions, transitions, which, units.bounds, model.get_dim("nO"))], None
    keys, width = model.attrs["featurizer"](units), nodes.width
    if outputs:
        vectors = model.layers[0].predict(Inputs(units, keys[layout.encoder], None))
        emissions = outputs[0].compiled(vectors)
    else:
        emissions = np.zeros((keys.shape[1], width), np.float32)
    nodes.packed.add_to(emissions, keys[layout.nodes])
    if meta:
        meta.add_to(emissions, keys[layout.nodes], meta.contexts(units))
    distinct, which = distinct_columns(keys[layout.edges])
    transitions = edges.packed.sums(distinct).reshape(-1, width, width)
    return [Lattice(emissions, transitions, which, units.bounds, model.get_dim("nO"))], None


def preview(model: Model, units: Units) -> Lattice:
    """Nearly what `predict` gives, without its packing of every table after each step."""
    rate = model.attrs["dropout_rate"]
    lattices, _ = _begin_update(set_dropout_rate(model, 0.0), units, pruned=True)
    set_dropout_rate(model, rate)
    return lattices[0]


def _begin_update(
    model: Model, units: Units, pruned: bool = False
) -> tuple[list[Lattice], Callable]:
    layout, (nodes, edges, *outputs, meta) = model.attrs["layout"], model.shims
    noise = make_noise(units, scaled(model.attrs["dropout_rate"], layout.dropout_scale))
    noise = noise._replace(pruned=pruned)
    keys = model.attrs["featurizer"](units, noise.lexicon_dropout)
    discrete, backprop_nodes = nodes.begin_update((keys[layout.nodes], noise))
    if meta:
        backprop_meta = meta.add_to(discrete, keys[layout.nodes], meta.contexts(units), noise)
    distinct, which = distinct_columns(keys[layout.edges])
    transitions, backprop_edges = edges.begin_update((distinct, noise._replace(dropout=0.0)))
    transitions = transitions.reshape(-1, nodes.width, nodes.width)
    views = [discrete]
    if outputs:
        inputs = Inputs(units, keys[layout.encoder], noise)
        vectors, backprop_encoder = model.layers[0].begin_update(inputs)
        neural, backprop_output = outputs[0].begin_update((vectors,))
        views = [discrete + neural, 2 * discrete, 2 * neural][: 3 if layout.solo else 1]

    def backprop(losses: list[Reduction]) -> None:
        whole, *alone = losses
        d_discrete = d_neural = (1 - layout.solo) * whole.d_emissions
        d_transitions = (1 - layout.solo) * whole.d_transitions
        if alone:
            d_discrete, d_neural = (d_discrete + layout.solo * own.d_emissions for own in alone)
            d_transitions += layout.solo / 2 * sum(own.d_transitions for own in alone)
        backprop_nodes(d_discrete)
        if meta:
            backprop_meta(d_discrete)
        backprop_edges(d_transitions.reshape(len(transitions), -1))
        if outputs:
            backprop_encoder(backprop_output(d_neural))

    shared = transitions, which, units.bounds, model.get_dim("nO")
    return [Lattice(emissions, *shared) for emissions in views], backprop


def score_parts(model: Model, units: Units) -> tuple[dict[str, Any], ...]:
    """The terms of the scores, by name: the emissions that are not a template's, each node
    template's emissions, and each edge template's matrices with the one for each position."""
    layout, (nodes, edges, *outputs, meta) = model.attrs["layout"], model.shims
    featurizer, width = model.attrs["featurizer"], nodes.width
    keys, others = featurizer(units), {}
    for encoder, output in zip(model.layers, outputs, strict=True):
        others[NETWORK] = output.compiled(
            encoder.predict(Inputs(units, keys[layout.encoder], None))
        )
    if meta:
        others[META] = np.zeros((len(units), width), np.float32)
        meta.add_to(others[META], keys[layout.nodes], meta.contexts(units))
    by_node: dict[str, Any] = {}
    for template, own in zip(featurizer.templates[layout.nodes], keys[layout.nodes], strict=True):
        by_node[template] = by_node.get(template, 0) + nodes.packed.sums(own[None])
    by_edge = {}
    for template, own in zip(featurizer.templates[layout.edges], keys[layout.edges], strict=True):
        distinct, which = distinct_columns(own[None])
        by_edge[template] = edges.packed.sums(distinct).reshape(-1, width, width), which
    return others, by_node, by_edge
