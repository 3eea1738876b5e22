import json

import pytest

from spacy_joint_crf.gold import UNSEGMENTED
from spacy_joint_crf.textfiles import FileError

TEXT = "她住在哈尔滨。"


def jsonl(*records):
    return "".join(json.dumps({"text": TEXT} | record) + "\n" for record in records)


@pytest.mark.parametrize(
    "record",
    [
        {"label": [[3, 6, "LOC"]]},
        {"labels": [[3.0, "6", "LOC"]]},
        {"entities": [{"start_offset": 3, "end_offset": 6, "label": "LOC"}]},
        {"spans": [{"start": 3, "end": 6, "label": "LOC"}], "answer": "Accept"},
        {"label": {"LOC": {"哈尔滨": [[3, 5]]}}},
    ],
)
def test_doccano_prodigy_and_cluener(read, record):
    (doc,), source = read(jsonl(record))
    assert [(span.text, span.label_) for span in doc.ents] == [("哈尔滨", "LOC")]
    assert [token.text for token in doc] == list(TEXT)
    assert [span.text for span in doc.spans[UNSEGMENTED]] == [TEXT]
    assert not source.notes


@pytest.mark.parametrize(
    ("end", "label", "notes"), [(6, "B", []), (5, "", ["'哈尔' (LOC, 3 to 5)"])]
)
def test_a_misaligned_entity_is_shown_and_not_taught_as_outside(read, end, label, notes):
    record = {"words": ["她", "住在", "哈尔滨", "。"], "entities": [[3, end, "LOC"]]}
    (doc,), source = read(jsonl(record))
    assert [token.ent_iob_ for token in doc] == ["O", "O", label, "O"]
    assert list(source.notes.values()) == [[f"line 1: {note}"] for note in notes]


def test_overlapping_entities_are_shown_and_left_unknown(read):
    (doc,), source = read(jsonl({"label": [[3, 6, "LOC"], [3, 5, "ORG"], [0, 1, "PER"]]}))
    assert [token.ent_iob_ for token in doc] == ["B", "O", "O", "", "", "", "O"]
    assert len(source.notes["entities that overlap another, left unknown"]) == 2


def test_whitespace_keeps_the_offsets(read):
    text = " 去  New York\n玩"
    (doc,), _ = read(jsonl({"text": text, "label": [[3, 13, "LOC"]]}))
    assert doc.text == text
    assert [span.text for span in doc.ents] == ["New York"]


def test_rejected_and_unlabelled_texts_teach_nothing(read):
    (doc,), source = read(jsonl({"spans": [], "answer": "reject"}, {}))
    assert not doc.has_annotation("ENT_IOB")
    assert list(source.notes.values()) == [["line 1"], ["line 2"]]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (jsonl({"label": [[3, 9, "LOC"]]}), "the offsets 3 to 9 are no span of the 7 characters"),
        (jsonl({"label": {"LOC": {"哈尔滨": [[2, 4]]}}}), "the offsets 2 to 5 hold '在哈尔'"),
        (jsonl({"label": ["positive"]}), "expected an entity's integer start and end"),
        (jsonl({"words": ["她", "来"]}), "the words do not spell the text"),
        (jsonl({"words": None}), 'expected a list of strings under the key "words"'),
        (jsonl({"words": [TEXT], "tags": []}), 'there are 1 words, but 0 "tags"'),
        (jsonl({"words": [TEXT], "tags": ["B-LOC"]}), '"tags" has entity labels'),
        (
            jsonl({"label": [{"start": 3, "end": 5, "label": "LOC", "entity": "哈尔滨"}]}),
            "the offsets 3 to 5 hold '哈尔'",
        ),
        (jsonl({"answer": "yes"}), "the answer 'yes' is not one of"),
        (jsonl({"text": "\ud83c"}), "the text holds half of a surrogate pair"),
        ('[{"text": "好"}]', "expected a JSON object, found a list"),
        ('{"text": "好"', "expected one JSON object to a line"),
    ],
)
def test_bad_records(read, line, cause):
    with pytest.raises(FileError, match=f"line 2: {cause}"):
        read(jsonl({"label": []}) + line)


@pytest.mark.parametrize(
    ("record", "count", "noted"),
    [
        ({"entities": [], "label": [[3, 6, "LOC"]]}, 1, False),
        ({"spans": [[3, 6, "LOC"]], "label": []}, 0, True),
        ({"spans": [[3, 6, "LOC"]], "labels": [[3, 6, "LOC"]], "label": []}, 0, True),
        ({"label": "travel", "entities": []}, 0, False),
        ({"spans": [[3, 6, "LOC"]], "label": "travel", "answer": "accept"}, 1, False),
    ],
)
def test_keys_that_disagree_lose_nothing_silently(read, record, count, noted):
    (doc,), source = read(jsonl(record))
    assert (len(doc.ents), bool(source.notes)) == (count, noted)


@pytest.mark.parametrize("indent", [None, 2])
def test_label_studio(read, indent):
    def annotation(label, **more):
        value = {"start": 1, "end": 3, "text": "北京", "labels": [label]}
        choice = {"type": "choices", "value": {"start": 1, "end": 3, "choices": ["sure"]}}
        relation = {"from_id": "a", "to_id": "b", "type": "relation"}
        return {"result": [{"type": "labels", "value": value}, relation, choice], **more}

    done = [annotation("ORG"), annotation("LOC"), annotation("PER", was_cancelled=True)]
    tasks = [
        {"data": {"text": "去北京"}, "annotations": own} for own in (done, [{"result": []}], [])
    ]
    docs, _ = read(json.dumps(tasks, indent=indent))
    assert [[token.ent_iob_ for token in doc] for doc in docs] == [[*"OBI"], [*"OOO"], [""] * 3]
    assert docs[0].ents[0].label_ == "LOC"
    with pytest.raises(FileError, match="item 4: expected a string"):
        read(json.dumps([*tasks, {"data": {"image": "a.png"}}], indent=indent))


@pytest.mark.parametrize("form", ["{}", "[{}]", "[\n{}\n]"])
def test_pairs_of_a_text_and_its_entities(read, form):
    (doc,), _ = read(form.format(json.dumps(["去北京", {"entities": [[1, 3, "LOC"]]}])))
    assert [(span.text, span.label_) for span in doc.ents] == [("北京", "LOC")]


def test_a_span_that_has_no_label_is_not_read_as_outside(read):
    result = {"type": "taxonomy", "value": {"start": 1, "end": 3, "taxonomy": [["LOC"]]}}
    with pytest.raises(FileError, match="item 1: expected an entity's"):
        read(json.dumps([{"data": {"text": "去北京"}, "annotations": [{"result": [result]}]}]))
