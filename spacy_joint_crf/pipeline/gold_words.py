"""What gold data says about word boundaries."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from spacy.attrs import IS_SPACE
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..crf.chain import Lattice, best_path
from ..features.characters import HAN
from ..features.lexicon import MAX_ENTRY_LENGTH, Entry
from ..features.matches import frequency_weight
from ..features.rules import BREAK, FREE, JOIN
from ..gold import posing_as_words, unsegmented_spans
from .alignment import Alignment
from .schemes import ChunkScheme
from .scorers import unsegmented


def gold_links(alignment: Alignment) -> tuple[np.ndarray, ...]:
    """Before each predicted unit: all the known links, the entities' edges alone, and whether the
    text on both sides is unsegmented."""
    gold = alignment.gold
    edges = np.full(len(gold.text) + 1, FREE, np.int8)
    entities = gold.entities()
    edges[entities.starts] = edges[entities.ends] = BREAK
    words = np.full_like(edges, JOIN)
    words[gold.starts] = BREAK
    unknown = np.append(unsegmented(gold), False)
    words[unknown] = FREE
    for start, end, _ in gold.spans(unsegmented_spans):
        words[start] = words[end] = BREAK
    words[edges == BREAK] = BREAK
    starts = alignment.predicted.starts
    return words[starts], edges[starts], (unknown & np.roll(unknown, 1))[starts]


def mend(
    scheme: ChunkScheme, lattice: Lattice, links: np.ndarray, unknown: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For a batch with unsegmented text: the links to teach, and all those of its best words.

    Such text tells only where words must end, and a model would learn from it to end them
    everywhere. So it teaches just where the model is wrong, and there the best words that mend it.
    The lattice must be free of dropout, whose errors would be mended in that one direction too.
    It must be pruned, or a correction would stop growing while it is too small to be saved.
    """
    mended = best_path(scheme.constrain(lattice, links))
    wrong = mended != best_path(lattice)
    best = np.where(scheme.opens[mended], BREAK, JOIN).astype(np.int8)
    return np.where(unknown & ~wrong & ~np.roll(wrong, 1), FREE, best), best


def seen_words(references: Iterable[Doc]) -> list[Entry]:
    """A corpus's repeated words, as a lexicon.

    With the words seen once, it would be complete in training and never after, and be overrated.
    """
    counts: Counter[str] = Counter()
    for doc in references:
        unknown = {token.i for span in unsegmented_spans(doc) for token in span}
        counts.update(token.text for token in doc if token.is_alpha and token.i not in unknown)
    return [
        Entry(word, weight=frequency_weight(count))
        for word, count in reversed(counts.most_common())  # Of 后 and 後, the last counts.
        if count > 1 and len(word) <= MAX_ENTRY_LENGTH
    ]


def require_words(examples: Sequence[Example]) -> None:
    def is_unsegmented(doc: Doc) -> bool:
        return sum(map(len, unsegmented_spans(doc))) >= len(doc) - doc.to_array(IS_SPACE).sum()

    docs = [example.reference for example in examples if len(example.reference)]
    rest = [doc for doc in docs if not is_unsegmented(doc)]
    # Short texts of characters are not plainly so by themselves.
    if len(rest) < len(docs) and len(posing_as_words(rest)) == len(rest):
        raise ValueError(
            "This corpus is unsegmented, so a new segmenter has no words to learn. Train NER "
            "alone, on characters (init-config --pipeline ner), or on top of a trained segmenter "
            "(init-config --base PIPELINE)."
        )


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
        pairs = [pair for pair in pairs if all(map(HAN.match, pair))]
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
