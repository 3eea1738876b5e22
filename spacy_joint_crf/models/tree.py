"""The scores of a projective tree CRF: a discrete scorer, a neural scorer, or their sum.

    part(h, s, d) = network(h, d) + the arc features of (h, d) + the sibling features of (h, s, d)
    label(h, d)   = network(h, d) + the label features of d and its relatives in the tree

A sentence has n² arcs and n³ parts, so there are two passes. The first scores every arc, with the
network if there is one and else with the arc templates. The second adds the other templates, for
the few heads of each token that the first found likely. As in the chain, training also asks each
scorer for the answer alone. That is what teaches the first pass.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from thinc.api import Model

from ..compiled.simd import LANES, fit_shape, padded
from ..crf.tree import TreeLattice, TreePosterior, all_arcs, best_tree
from ..crf.tree_pruning import likely_arcs, with_siblings
from ..features.meta import Fired
from ..features.templates import Featurizer
from ..features.units import Units
from .encoder import Inputs, Shape, as_encoder, make_noise
from .meta import MetaScorer
from .modes import Mode, check_mode
from .network import Network
from .sparse import Learning, SparseTable
from .tree_discrete import DiscreteScorer, TreeTemplates, any_distance, distance_lanes
from .tree_neural import NeuralScorer, Perceptron, start_weights


class Sentences(NamedTuple):
    units: Units
    gold: np.ndarray | None = None  # in training, heads that some projective tree agrees with


class TreeScores(NamedTuple):
    """Each list holds the sum's scores, followed in training by those of the scorers alone."""

    first: TreeLattice  # of the first pass, with all arcs
    kept: np.ndarray | None  # which of those went on to a second pass
    lattices: list[TreeLattice]
    tree: np.ndarray  # the best tree; in training, a gold one
    labels: list[np.ndarray]  # (tokens, padded labels), for the arcs of `tree`

    def probabilities(self, temperature: float) -> np.ndarray:
        """P(the head is a candidate) * P(it is that of `tree` | it is a candidate), by token."""
        values = TreePosterior(self.lattices[0].tempered(temperature)).head_probabilities(self.tree)
        if self.kept is not None:
            marginals = TreePosterior(self.first.tempered(temperature)).marginals[self.kept]
            totals = np.bincount(self.first.parts[2, self.kept], marginals, len(values))
            values *= np.minimum(totals, 1.0)
        return values


@dataclass(frozen=True)
class Design:
    mode: Mode
    templates: TreeTemplates
    arc_width: int
    hidden_width: int
    candidates: int
    threshold: float
    solo: float
    trust: float


def build_tree_crf_v1(
    tok2vec: Model | None = None,
    arc_templates: list[str] = [],  # noqa: B006
    sibling_templates: list[str] = [],  # noqa: B006
    label_templates: list[str] = [],  # noqa: B006
    mode: Mode = "joint",
    arc_width: int = 64,
    hidden_width: int = 128,
    candidates: int = 6,
    threshold: float = 0.02,
    solo: float = 0.5,
    trust: float = 0.5,
    learn_rate: float = 0.05,
    rarity: float = 1.0,
    prune: float = 0.07,
) -> Model[Sentences, TreeScores]:
    """Score the trees of a batch, and the labels of one tree.

    tok2vec: spacy_joint_crf.BiLSTM.v1, or any spaCy Tok2Vec or listener.
    arc_templates, sibling_templates, label_templates: the features of an arc, of an arc and the
        sibling before it, and of an arc's label.
    mode: "discrete" leaves out tok2vec, and "neural" the templates.
    arc_width, hidden_width: the sizes of a key or query, and of the layers above the tok2vec.
    candidates, threshold: the second pass sees at most this many heads for a token, and only those
        to which the first gave more than this probability.
    solo: the share of the loss that goes to each scorer alone.
    trust: the joint model predicts with the templates' scores times this. They remember the
        training set better than the network does, so training overrates them.
    learn_rate, rarity, prune: for the templates' weights, as in ChainCRF.v1. `prune` applies
        after `trust`.
    """
    check_mode(mode, tok2vec, arc_templates=arc_templates, label_templates=label_templates)
    if not 0 < solo <= 1:
        raise ValueError(f"solo is a share over 0, or the first pass learns nothing; not {solo}.")
    if trust <= 0:
        raise ValueError(f"trust scales the templates' scores and must be positive, not {trust}.")
    if min(arc_width, hidden_width) < 1 or arc_width % LANES or hidden_width % LANES:
        raise ValueError(
            f"arc_width and hidden_width are positive multiples of {LANES}, not {arc_width} and "
            f"{hidden_width}."
        )
    if candidates < 2 or not 0 <= threshold < 1:
        raise ValueError(
            "The second pass needs at least 2 candidates and a threshold from 0 to under 1, not "
            f"{candidates} and {threshold}."
        )
    lists = arc_templates, sibling_templates, label_templates
    templates = TreeTemplates(*([] if mode == "neural" else names for names in lists))
    encoders = [as_encoder(tok2vec)] if tok2vec and mode != "discrete" else []
    inputs = [template for encoder in encoders for template in encoder.attrs["templates"]]
    trust = trust if mode == "joint" else 1.0
    design = Design(mode, templates, arc_width, hidden_width, candidates, threshold, solo, trust)
    learning = Learning(
        learn_rate, smoothing=0.1, threshold=0.2, rarity=rarity, prune=prune / trust
    )
    return Model(
        "tree_crf",
        tree_crf_forward,
        init=tree_crf_init,
        layers=encoders,
        shims=[
            *(SparseTable(LANES, learning) for _ in ("parts", "labels")),
            *(Network(Perceptron()) for _ in ("arcs", "labels") if encoders),
            MetaScorer(),
        ],
        dims={"nO": None},
        refs={"tok2vec": tok2vec} if encoders else {},
        attrs={
            "featurizer": Featurizer([*templates.tokens, *inputs]),
            "design": design,
            "shape": Shape(arc_width=arc_width, hidden_width=hidden_width),
            "dropout_rate": 0.0,
            "resize_output": resize_output,
        },
    )


def tree_crf_init(model: Model, X: Any = None, Y: None = None) -> None:
    """Forget what was learned. X is a few `Doc`s, for a Tok2Vec."""
    design, (parts, labels, *networks, meta) = model.attrs["design"], model.shims
    meta.reset()
    parts.reset(LANES)
    labels.reset(labels.width)
    for encoder in model.layers:
        size, hidden = encoder.initialize(X=X).get_dim("nO"), design.hidden_width
        networks[0].weights = start_weights(size, hidden, 2 * design.arc_width + LANES)
        networks[1].weights = start_weights(2 * size, hidden, labels.width)


def resize_output(model: Model, n_labels: int) -> Model:
    """Make room for labels at the end."""
    _, labels, *networks, _ = model.shims
    width = padded(max(n_labels, 1))
    model.set_dim("nO", n_labels, force=True)
    if width != labels.width:
        labels.reshape(lambda rows: fit_shape(rows, len(rows), width))
        for network in networks[1:]:
            network.weights = {
                name: fit_shape(w, width, *w.shape[1:]) if name.startswith("output") else w
                for name, w in network.weights.items()
            }
    return model


def make_scorers(
    model: Model, units: Units, is_train: bool
) -> tuple[DiscreteScorer, list[DiscreteScorer | NeuralScorer], Callable[[], None]]:
    """The discrete scorer, the mode's scorers with the first pass's first, and a callback that
    sends the neural one's gradients on to the encoder."""
    design, (part_table, label_table, *networks, meta) = model.attrs["design"], model.shims
    noise = make_noise(units, model.attrs["dropout_rate"]) if is_train else None
    keys = model.attrs["featurizer"](units, noise.lexicon_dropout if noise else 0.0)
    own = len(design.templates.tokens)
    discrete = DiscreteScorer(
        design.templates, part_table, label_table, keys[:own], noise, design.trust
    )
    if meta:
        discrete.meta = meta, meta.contexts(units)
    if not networks:
        return discrete, [discrete], lambda: None
    vectors, backprop = model.layers[0](Inputs(units, keys[own:], noise), is_train)
    neural = NeuralScorer(networks[0], networks[1], vectors, is_train)
    scorers: list[DiscreteScorer | NeuralScorer] = [neural, discrete]
    return (
        discrete,
        scorers[: 1 if design.mode == "neural" else 2],
        lambda: backprop(neural.d_vectors),
    )


def tree_crf_forward(
    model: Model, inputs: Sentences, is_train: bool
) -> tuple[TreeScores, Callable]:
    """The callback takes a gradient for each of the lattices, and for each of the label scores."""
    design, (units, gold) = model.attrs["design"], inputs
    discrete, scorers, backprop_encoder = make_scorers(model, units, is_train)
    arcs = all_arcs(units.bounds)
    scores, backprop_first = scorers[0].arcs(arcs)
    first = TreeLattice(arcs, scores, units.bounds)
    tree = best_tree(first if gold is None else first.restricted(gold))
    kept, lattices, backprop_second = None, [first], lambda d_lattices: d_lattices[0]
    if design.mode != "neural":
        kept = likely_arcs(first, tree, design.threshold, design.candidates)
        lattices, backprop_second = _second_pass(design, discrete, first, kept, is_train)
        tree = tree if is_train else best_tree(lattices[0])
    labels, backprop_labels = zip(*(scorer.labels(tree) for scorer in scorers), strict=True)
    alone = [2 * own for own in labels] if is_train and design.mode == "joint" else []

    def backprop(gradients: tuple[list[np.ndarray], list[np.ndarray]]) -> None:
        d_lattices, (d_sum, *d_alone) = gradients
        backprop_first(backprop_second(d_lattices))
        for callback, d_own in zip(backprop_labels, d_alone or [d_sum], strict=True):
            callback((1 - design.solo) * d_sum + design.solo * d_own)
        backprop_encoder()

    return TreeScores(first, kept, lattices, tree, [sum(labels[1:], labels[0]), *alone]), backprop


def _second_pass(
    design: Design, discrete: DiscreteScorer, first: TreeLattice, kept: np.ndarray, is_train: bool
) -> tuple[list[TreeLattice], Callable]:
    """The lattices, and a callback from their gradients to that of the first pass."""
    joint, solo = design.mode == "joint", design.solo
    arcs = first.parts.take(kept, 1)
    parts, arc = with_siblings(arcs)
    added, backprop_siblings = discrete.siblings(parts)
    if joint:
        arc_scores, backprop_arcs = discrete.arcs(arcs)
        added += arc_scores[arc]
    lattices = [TreeLattice(parts, first.scores[kept[arc]] + added, first.bounds)]
    if is_train and joint:
        lattices += [first.tempered(0.5), TreeLattice(parts, 2 * added, first.bounds)]
    elif is_train:
        lattices.append(first)

    def backprop(d_lattices: list[np.ndarray]) -> np.ndarray:
        d_sum, d_first, *d_discrete = d_lattices
        d_added = (1 - solo) * d_sum + solo * (d_discrete[0] if joint else d_sum)
        backprop_siblings(d_added)
        if joint:
            backprop_arcs(np.bincount(arc, d_added))
        return solo * d_first + (1 - solo) * np.bincount(kept[arc], d_sum, len(d_first))

    return lattices, backprop


def fired_arcs(model: Model, units: Units, ends: np.ndarray, won: np.ndarray) -> Fired:
    """The features of the arcs (heads, dependents), once for each of an arc's two lanes.

    Roots are left out: they would share the meta weights of leftward arcs, whose lane they use.
    """
    is_arc = ends[0] != ends[1]
    ends, won, templates = ends.compress(is_arc, 1), won[is_arc], model.attrs["design"].templates
    keys = templates.arcs(model.attrs["featurizer"](units), ends, apart=np.zeros_like(won))
    lanes = distance_lanes(*ends)
    return Fired(np.tile(keys, 2), np.append(lanes, any_distance(lanes)), np.tile(won, 2))
