"""Why the parser chose each head: its tree against the best one that gives the token another."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from spacy.tokens import Doc

from ..crf.tree import UNKNOWN, TreeLattice, best_tree
from ..features.arcs import NOBODY, split_roles
from ..features.describe import Describer
from ..models.tree import Sentences
from ..models.tree_terms import TreeTerms
from .explanation import Decision
from .parser import Parser


def explain_heads(parser: Parser, doc: Doc) -> list[Decision]:
    """A decision for each word. The runner-up may be a head that the first pass had pruned."""
    units = parser.units([doc])
    if not len(units):
        return []
    scores, terms = parser.model.predict(Sentences(units)), TreeTerms(parser.model, units)
    words, tree = units.strings(), scores.tree
    describe = Describer(parser.attributes, units)
    own = _shares(terms, tree, describe)

    def arc(heads: np.ndarray, d: int) -> str:
        return f"{words[d]}←{'ROOT' if heads[d] == d else words[heads[d]]}"

    decisions = []
    for d, probability in enumerate(scores.probabilities(parser.cfg["temperature"]).tolist()):
        rivals = (_best_without(lattice, tree, d) for lattice in (scores.lattices[0], scores.first))
        rival = next((other for other in rivals if other[d] != UNKNOWN), None)
        if rival is None:
            decisions.append(Decision(arc(tree, d), probability, None, 0.0, []))
            continue
        theirs = _shares(terms, rival, describe)
        shares = {name: own.get(name, 0.0) - theirs.get(name, 0.0) for name in own | theirs}
        runner_up = " ".join(arc(rival, k) for k in np.flatnonzero(rival != tree).tolist())
        margin = terms.score(tree) - terms.score(rival)
        decisions.append(Decision.of(arc(tree, d), probability, runner_up, margin, shares))
    return decisions


def _best_without(lattice: TreeLattice, tree: np.ndarray, d: int) -> np.ndarray:
    """The best tree in which d has another head, and the other sentences are as they were."""
    sentences = lattice.bounds.searchsorted(np.arange(len(tree)), "right")
    lattice = lattice.restricted(np.where(sentences == sentences[d], UNKNOWN, tree))
    lattice.scores[(lattice.parts[2] == d) & (lattice.parts[0] == tree[d])] = -np.inf
    return best_tree(lattice)


def _shares(terms: TreeTerms, tree: np.ndarray, describe: Describer) -> dict[str, float]:
    def values(template: str, tokens: dict[str, int]) -> Iterator[str]:
        for role, own in split_roles(template, list(tokens)).items():
            yield (
                "none"
                if tokens[role] == NOBODY
                else describe(own, tokens[role]).partition(" = ")[2]
            )

    shares: dict[str, float] = defaultdict(float)
    for name, tokens, score in terms(tree):
        shares[f"{name} = {' '.join(values(name, tokens))}" if tokens else name] += score
    return shares
