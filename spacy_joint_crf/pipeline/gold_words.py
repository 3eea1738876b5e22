"""What gold data says about word boundaries."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
import regex
from spacy.language import Language
from spacy.training import Example

from ..features.rules import BREAK, FREE, JOIN
from ..gold import UNSEGMENTED
from .alignment import Alignment
from .scorers import unsegmented

_HAN = regex.compile(r"\p{Han}")


def gold_links(alignment: Alignment) -> tuple[np.ndarray, np.ndarray]:
    """The links before each predicted unit: all that is known, and the entities' edges alone."""
    gold = alignment.gold
    edges = np.full(len(gold.text) + 1, FREE, np.int8)
    entities = gold.entities()
    edges[entities.starts] = edges[entities.ends] = BREAK
    words = np.full_like(edges, JOIN)
    words[gold.starts] = BREAK
    words[:-1][unsegmented(gold)] = FREE
    for start, end, _ in gold.group(UNSEGMENTED):
        words[start] = words[end] = BREAK
    words[edges == BREAK] = BREAK
    return words[alignment.predicted.starts], edges[alignment.predicted.starts]


def check_segmented_corpus(examples: Sequence[Example], nlp: Language | None) -> None:
    """Refuse training data that would fake a perfect segmenter."""
    for name, corpus in nlp.config.get("corpora", {}).items() if nlp else ():
        for option in ("gold_preproc", "gold_tokens"):
            if isinstance(corpus, dict) and corpus.get(option) is True:
                raise ValueError(
                    f"[corpora.{name}] has {option} = true, which hands the segmenter the right "
                    "words and reports a false token_f of 1.0. Set it to false."
                )
    check_spacing(examples)


def check_spacing(examples: Iterable[Example]) -> None:
    """Refuse texts in which spaces give away the boundaries between Chinese words."""
    spaced = total = 0
    for example in examples:
        words = [token.text for token in example.reference]
        pairs = [(a[-1], b[0]) for a, b in pairwise(words)]
        pairs = [pair for pair in pairs if all(map(_HAN.match, pair))]
        text = example.predicted.text
        spaced += sum(f"{a} {b}" in text for a, b in pairs)
        total += len(pairs)
        if total > 5000:
            break
    if total >= 20 and spaced > 0.9 * total:
        raise ValueError(
            "The Chinese words in this corpus have spaces between them, which give away the "
            "boundaries that the segmenter should find. `spacy convert` writes such files, as does "
            "a Doc made without `spaces`. Repair the file with: "
            "spacy joint-crf convert IN.spacy OUT.spacy --lang zh"
        )
