"""A `Doc` as text, in each of the formats that the readers take back."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from spacy.tokens import Doc, Span, Token

from .conllu import ESCAPES
from .entities import UNKNOWN
from .tagged import NO_TAG
from .words import escape_spaces


def write_words(doc: Doc) -> str:
    return _line(" ".join(escape_spaces(word.text) for word in _words(doc)))


def write_tagged(doc: Doc) -> str:
    items = (f"{word.text}/{word.tag_ or word.pos_ or NO_TAG}" for word in _words(doc))
    return _line(" ".join(map(escape_spaces, items)))


def write_bio(doc: Doc) -> str:
    return "".join(
        "".join(_line(f"{_field(word.text)}\t{_entity_label(word)}") for word in words) + "\n"
        for words in sentence_words(doc)
    )


def write_conllu(doc: Doc) -> str:
    text = doc.text
    has_entities = doc.has_annotation("ENT_IOB")
    # The whitespace before each word, and after the last, by the offset at which it starts.
    words = _words(doc)
    ends = [0, *map(_end, words)]
    starts = [*(word.idx for word in words), len(text)]
    gaps = {end: text[end:start] for end, start in zip(ends, starts, strict=True)}

    entities = {span.start: span for span in doc.ents}

    lines = ["# newpar"] if words else []
    for sentence in sentence_words(doc):
        lines.append(f"# text = {_field(text[sentence[0].idx : _end(sentence[-1])])}")
        numbers = {word.i: number for number, word in enumerate(sentence, 1)}
        for word in sentence:
            misc = [f"NE={_entity_label(word)}"] if has_entities else []
            misc.extend(f"{key}={p:.4f}" for key, p in _probabilities(word, entities).items())
            misc.extend(_spacing(gaps[0] if word.i == words[0].i else "", gaps[_end(word)]))
            fields = [word.text, word.lemma_, word.pos_, word.tag_, str(word.morph)]
            fields += [*_arc(word, numbers), "", "|".join(misc)]
            lines.append("\t".join([str(numbers[word.i]), *(_field(f) or "_" for f in fields)]))
        lines.append("")
    return "".join(f"{line}\n" for line in lines)


def write_jsonl(doc: Doc) -> str:
    words = _words(doc)
    record: dict[str, Any] = {"text": doc.text, "words": [word.text for word in words]}
    if doc.has_annotation("TAG"):
        record["tags"] = [word.tag_ for word in words]
    if doc.has_annotation("POS"):
        record["pos"] = [word.pos_ for word in words]
    if doc.has_annotation("ENT_IOB"):
        record["spans"] = [_mention(span) for span in doc.ents]
    for key, name in (("word_probs", "crf_word_prob"), ("tag_probs", "crf_tag_prob")):
        if doc.user_data and words and words[0]._.get(name) is not None:
            record[key] = [round(word._.get(name), 4) for word in words]
    return json.dumps(record, ensure_ascii=False) + "\n"


def write_task(doc: Doc, uncertainty: float) -> str:
    """A text for a person to correct: Prodigy reads its "spans", and doccano its "labels".

    It has no words, which would come back from either tool looking like gold.
    """
    record = {
        "text": doc.text,
        "spans": [_mention(span) for span in doc.ents],
        "labels": [[span.start_char, span.end_char, span.label_] for span in doc.ents],
        "meta": {"uncertainty": round(uncertainty, 6)},
    }
    return json.dumps(record, ensure_ascii=False) + "\n"


WRITERS: dict[str, Callable[[Doc], str]] = {
    "words": write_words,
    "tagged": write_tagged,
    "conllu": write_conllu,
    "bio": write_bio,
    "jsonl": write_jsonl,
}


def _words(tokens: Iterable[Token]) -> list[Token]:
    return [token for token in tokens if not token.is_space]


def sentence_words(doc: Doc) -> Iterator[list[Token]]:
    sentences = doc.sents if doc.has_annotation("SENT_START") else [doc[:]]
    return filter(None, map(_words, sentences))


def _end(word: Token) -> int:
    return word.idx + len(word)


def _line(text: str) -> str:
    """At the start of a line, a word's U+FEFF would pass for a byte order mark."""
    return f" {text}\n" if text.startswith("\ufeff") else f"{text}\n"


def _field(text: str) -> str:
    """Keep a tab or a line break from ending a column."""
    return " ".join(text.replace("\t", " ").splitlines())


def _entity_label(word: Token) -> str:
    return f"{word.ent_iob_}-{word.ent_type_}" if word.ent_type else word.ent_iob_ or UNKNOWN


def _mention(span: Span) -> dict[str, Any]:
    fields = {"start": span.start_char, "end": span.end_char, "label": span.label_}
    probability = span._.crf_prob if span.doc.user_data else None
    return {**fields, "text": span.text} | (
        {} if probability is None else {"prob": round(probability, 4)}
    )


def _probabilities(word: Token, entities: dict[int, Span]) -> dict[str, float]:
    """What was set with `confidence = true`. An entity's stands at its first word."""
    if not word.doc.user_data:
        return {}
    values = {
        "WordProb": word._.crf_word_prob,
        "TagProb": word._.crf_tag_prob,
        "HeadProb": word._.crf_head_prob,
        "NEProb": entities[word.i]._.crf_prob if word.i in entities else None,
    }
    return {key: value for key, value in values.items() if value is not None}


def _arc(word: Token, numbers: dict[int, int]) -> tuple[str, str]:
    """Return HEAD and DEPREL. Whitespace has no row, so its children go to the word above it."""
    if not word.has_dep():
        return "", ""
    head = next((numbers[token.i] for token in word.ancestors if token.i in numbers), 0)
    return str(head), word.dep_ if head else "root"


def _spacing(before: str, after: str) -> Iterator[str]:
    if before:
        yield f"SpacesBefore={_escape(before)}"
    if after != " ":
        yield f"SpacesAfter={_escape(after)}" if after else "SpaceAfter=No"


def _escape(spaces: str) -> str:
    return "".join(ESCAPES.get(space, rf"\u{ord(space):04X}") for space in spaces)
