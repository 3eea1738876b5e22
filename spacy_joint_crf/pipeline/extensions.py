"""The extension attributes that hold probabilities, and how spaCy stores such values."""

from spacy.tokens import Span, Token

WORD, TAG, HEAD = "crf_word_prob", "crf_tag_prob", "crf_head_prob"
SPAN = "crf_probs"
USER_TAG = "crf_user_tag"  # how a listed word's tag reaches the tagger


def key(name: str, start: int, end: int | None = None) -> tuple[str, str, int, int | None]:
    """Where `doc.user_data` has the value of the token or the span at these character offsets."""
    return "._.", name, start, end


def _span_probability(span: Span) -> float | None:
    return span.doc.user_data.get(key(SPAN, span.start_char, span.end_char), {}).get(span.label_)


# On import, so that a pipeline that is unpickled in a new process has them too.
for _name in (WORD, TAG, HEAD):
    Token.set_extension(_name, default=None, force=True)
Span.set_extension("crf_prob", getter=_span_probability, force=True)
