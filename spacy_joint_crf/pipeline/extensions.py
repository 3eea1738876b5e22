"""The extension attributes that hold probabilities."""

from spacy.tokens import Span, Token

WORD, TAG, HEAD = "crf_word_prob", "crf_tag_prob", "crf_head_prob"
SPAN = "crf_probs"


def _span_probability(span: Span) -> float | None:
    key = "._.", SPAN, span.start_char, span.end_char
    return span.doc.user_data.get(key, {}).get(span.label_)


# On import, so that a pipeline that is unpickled in a new process has them too.
for _name in (WORD, TAG, HEAD):
    Token.set_extension(_name, default=None, force=True)
Span.set_extension("crf_prob", getter=_span_probability, force=True)
