"""A pipeline's analysis of a test set."""

from collections.abc import Iterator, Sequence

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..pipeline.tokenizer import find_words


def trained_on_gold_tokens(nlp: Language) -> bool:
    return nlp.config["corpora"].get("train", {}).get("gold_tokens") is True


def labels_characters(nlp: Language) -> bool:
    """Whether the pipeline has learned from single characters, and would be lost among words."""
    return nlp.lang == "zh" and not trained_on_gold_tokens(nlp) and len(nlp.make_doc("我们")) == 2


def predict(nlp: Language, references: Sequence[Doc], gold_tokens: bool) -> Iterator[Example]:
    """Annotate the raw texts, or else the gold tokens in whatever sentences the gold data marks."""
    inputs = (_tokens(nlp, doc) if gold_tokens else find_words(nlp, doc.text) for doc in references)
    return map(Example, nlp.pipe(inputs), references, strict=True)


def _tokens(nlp: Language, doc: Doc) -> Doc:
    return Doc(
        nlp.vocab,
        words=[token.text for token in doc],
        spaces=[bool(token.whitespace_) for token in doc],
        sent_starts=[token.is_sent_start for token in doc],
    )
