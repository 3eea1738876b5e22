"""JSON with entities by character offset, from doccano, Prodigy, Label Studio or CLUENER."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
from spacy.tokens import Doc

from ..gold import mark_unsegmented
from .documents import Word, build_doc, characters
from .entities import Mention, set_mentions
from .source import Source
from .spacing import add_spaces, copy_spaces, mark_characters

# Prodigy's key comes first: it keeps the others as they were before a correction.
_ENTITY_KEYS = ("spans", "entities", "label", "labels")
_NAME_KEYS = ("text", "word", "mention", "entity")
_ARRAY = re.compile(r'\s*\[(?!\s*")')  # not a pair of a text and its entities
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_jsonl(source: Source) -> list[Doc]:
    docs = []
    for line, place, item in _items(source):
        try:
            record = _as_record(item)
            if not _is_accepted(record):
                source.note("texts that the annotator did not accept, skipped", place)
                continue
            doc = _make_doc(source, record)
            mentions = _mentions(source, place, record, doc.text)
        except ValueError as error:
            raise source.error(line, str(error) if line else f"{place}: {error}") from error
        if not doc.text.strip():
            source.note("empty texts, skipped", place)
            continue
        if mentions is not None:
            set_mentions(source, place, doc, mentions)
        else:
            remark = f"texts with none of the keys {', '.join(_ENTITY_KEYS)}, left unlabelled"
            source.note(remark, place)
        docs.append(doc)
    if source.chinese:
        mark_characters(source, docs)
    return docs


def _items(source: Source) -> Iterator[tuple[int | None, str, Any]]:
    """The value of each line or of each item of one array, with its line number and its place."""

    def parse(text: str, first: int) -> Any:
        try:
            return json.loads(text)
        except json.JSONDecodeError as error:
            cause = f"expected one JSON object to a line, or one array: {error.msg}"
            line = first + error.lineno - 1
            raise source.error(line, f"{cause} in column {error.colno}") from error

    lines = source.filled_lines()
    if _ARRAY.match(lines[0][1]):
        items = enumerate(parse("\n".join(source.lines), 1), 1)
        return ((None, f"item {number}", item) for number, item in items)
    return ((number, f"line {number}", parse(line.strip(), number)) for number, line in lines)


def _as_record(item: Any) -> dict[str, Any]:
    match item:
        case [str(text), dict(annotations)]:  # as in spaCy's examples of training data
            item = {"text": text, **annotations}
    if not isinstance(item, dict):
        raise ValueError(f"expected a JSON object, found a {type(item).__name__}")
    if _SURROGATE.search(json.dumps(item, ensure_ascii=False)):
        raise ValueError("the text holds half of a surrogate pair")
    record = _lower_keys(item)
    return (
        _from_label_studio(record)
        if "text" not in record and isinstance(record.get("data"), dict)
        else record
    )


def _from_label_studio(task: dict[str, Any]) -> dict[str, Any]:
    """The text, with the entities of the last annotation that was not cancelled."""
    record = {"text": task["data"].get("text")}
    try:
        for annotation in task.get("annotations", ()):
            if not annotation.get("was_cancelled"):
                values = [result.get("value", {}) for result in annotation["result"]]
                # A region's other results, such as choices, repeat its offsets.
                named = {value.get("start") for value in values if "labels" in value}
                record["spans"] = [
                    value
                    for value in values
                    if "start" in value and ("labels" in value or value["start"] not in named)
                ]
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError("expected Label Studio's annotations, each with a result") from error
    return record


def _lower_keys(record: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in record.items()}


def _is_accepted(record: dict[str, Any]) -> bool:
    answer = str(record.get("answer", "accept")).strip().lower()
    if answer not in ("accept", "reject", "ignore"):
        raise ValueError(f"the answer {answer!r} is not one of accept, reject and ignore")
    return answer == "accept"


def _make_doc(source: Source, record: dict[str, Any]) -> Doc:
    # Early versions of doccano call the text "data".
    text = record.get("text", record.get("data"))
    if "words" in record:
        return build_doc(source.nlp.vocab, _words(record, text, source.chinese))
    if not isinstance(text, str):
        raise ValueError('expected a string under the key "text"')
    if not source.chinese:
        return source.nlp.make_doc(text)
    doc = build_doc(source.nlp.vocab, list(characters(text)))
    mark_unsegmented(doc)
    return doc


def _words(record: dict[str, Any], text: Any, chinese: bool) -> list[Word]:
    texts, tags, pos = (_strings(record, key) for key in ("words", "tags", "pos"))
    if foreign := set(pos) - set(UNIVERSAL_TAGS):
        raise ValueError(f'{min(foreign)!r} is not a universal tag: put it under "tags", not "pos"')
    if any(tag.startswith("B-") for tag in tags):
        raise ValueError('"tags" has entity labels: give entities by offsets, or in the bio format')
    rows = zip(texts, tags, pos, strict=True)
    words = [Word(word.strip(), tag=tag, pos=upos) for word, tag, upos in rows if word.strip()]
    if not isinstance(text, str):
        add_spaces(words, chinese)
    elif not copy_spaces(words, text):
        raise ValueError("the words do not spell the text")
    elif words:
        words[-1].after = text.removeprefix(text.rstrip())
        if indent := text.removesuffix(text.lstrip()):
            words.insert(0, Word(indent))
    return words


def _strings(record: dict[str, Any], key: str) -> list[str]:
    """Return the string that a key has for each word, or empty ones if it is absent."""
    words = record["words"]
    values = record[key] if key in record else [""] * len(words)
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise ValueError(f'expected a list of strings under the key "{key}"')
    if len(values) != len(words):
        raise ValueError(f'there are {len(words)} words, but {len(values)} "{key}"')
    return values


def _mentions(
    source: Source, place: str, record: dict[str, Any], text: str
) -> list[Mention] | None:
    """Return the entities, or `None` if nobody looked for any."""
    keys = [key for key in _ENTITY_KEYS if record.get(key) is not None]
    if not keys:
        return [] if "answer" in record else None
    keys = [key for key in keys if isinstance(record[key], list | dict)] or keys
    if keys[0] != "spans":
        chosen = next((key for key in keys if record[key]), keys[0])
    else:  # doccano, in its turn, keeps what it was given, and only Prodigy writes "answer".
        chosen = "spans" if "answer" in record or len(keys) == 1 else keys[1]
    mentions = _listed(record, chosen, text)
    for key in keys:
        # Another key may hold anything, such as the class of the whole text.
        with suppress(ValueError):
            if not set(_listed(record, key, text)) <= set(mentions):
                remark = f'texts with other entities under "{key}", read from "{chosen}" alone'
                source.note(remark, place)
    return mentions


def _listed(record: dict[str, Any], key: str, text: str) -> list[Mention]:
    items = record[key]
    if isinstance(items, dict):
        items = list(_cluener_items(items))
    if not isinstance(items, list):
        raise ValueError(f'expected a list of entities under the key "{key}"')
    return [_mention(item, text) for item in items]


def _cluener_items(labels: dict[str, Any]) -> Iterator[dict[str, Any]]:
    try:
        for label, names in labels.items():
            for name, places in names.items():
                for first, last in places:
                    yield {"start": first, "end": last + 1, "label": label, "text": name}
    except (AttributeError, TypeError, ValueError) as error:
        raise ValueError("expected CLUENER's {type: {name: [[first, last], ...]}}") from error


def _mention(item: Any, text: str) -> Mention:
    values, name = item, None
    if isinstance(item, dict):
        fields = _lower_keys(item)
        offsets = [fields.get(key, fields.get(f"{key}_offset")) for key in ("start", "end")]
        labels = fields.get("labels")
        values = [*offsets, *(labels if isinstance(labels, list) else [fields.get("label")])]
        name = next((fields[key] for key in _NAME_KEYS if key in fields), None)
    match values:
        case [start, end, str(label)] if label.strip() and all(map(_is_whole, (start, end))):
            start, end = int(float(start)), int(float(end))
            if not 0 <= start < end <= len(text):
                cause = f"the offsets {start} to {end} are no span of the {len(text)} characters"
                raise ValueError(cause)
            if name is not None and name != text[start:end]:
                raise ValueError(
                    f"the offsets {start} to {end} hold {text[start:end]!r}, not {name!r}"
                )
            return Mention(start, end, label.strip())
    shown = json.dumps(item, ensure_ascii=False)
    raise ValueError(f"expected an entity's integer start and end and its label, found {shown}")


def _is_whole(offset: Any) -> bool:
    """Data frames and spreadsheets turn 3 into 3.0 or "3"."""
    return re.fullmatch(r"-?[0-9]{1,15}(\.0)?", str(offset)) is not None
