import hashlib
import shutil
from pathlib import Path

import pytest
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab
from typer.testing import CliRunner

from spacy_joint_crf.cli import app
from spacy_joint_crf.gold import ENTITY_TYPES, UNSEGMENTED

NUMBERED = "".join(f"第 {i} 句话\n" for i in range(10))
ENTITIES = "王 B-PER\n丽 I-PER\n去 O\n北 B-LOC\n京 I-LOC\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("numbered.txt", NUMBERED)
    write("entities.txt", ENTITIES)


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, "utf-8")


def convert(arguments, status=0):
    result = CliRunner().invoke(app, f"convert {arguments}", catch_exceptions=False)
    assert result.exit_code == status, result.output
    return " ".join(result.output.replace("│", " ").split())


def load(name):
    return list(DocBin().from_disk(name).get_docs(Vocab()))


def texts(name):
    return [doc.text for doc in load(name)]


def test_it_says_what_it_read():
    output = convert("entities.txt out.spacy")
    assert "entities.txt (bio, utf-8): 1 texts, 5 unsegmented characters, 2 entities" in output
    assert "Entities: PER 1, LOC 1" in output
    assert UNSEGMENTED in load("out.spacy")[0].spans


def test_entity_types_that_differ_in_case_are_noted():
    write("entities.txt", ENTITIES + "沪 B-loc\n")
    assert "differ in letter case alone: LOC, loc" in convert("entities.txt out.spacy")


def test_parts_are_cut_in_order():
    convert("numbered.txt train.spacy --dev dev.spacy --test test.spacy")
    assert texts("train.spacy") == [f"第{i}句话" for i in range(8)]
    assert (texts("dev.spacy"), texts("test.spacy")) == (["第8句话"], ["第9句话"])


def test_shuffling_is_repeatable_and_loses_nothing():
    convert("numbered.txt a.spacy --shuffle")
    convert("numbered.txt b.spacy --shuffle")
    in_order = [f"第{i}句话" for i in range(10)]
    assert texts("a.spacy") == texts("b.spacy") != in_order
    assert sorted(texts("a.spacy")) == in_order


def test_a_part_from_its_own_file():
    convert("numbered.txt train.spacy --dev dev.spacy --dev-from entities.txt --test test.spacy")
    assert len(load("train.spacy")) == 9
    assert (texts("dev.spacy"), texts("test.spacy")) == (["王丽去北京"], ["第9句话"])


def test_a_folder_is_read_in_order_without_its_readme_or_the_output():
    write("data/b.txt", "第二 句话\n")
    write("data/a.txt", ENTITIES)
    write("data/README.md", "About the data")
    for _ in range(2):
        convert("data data/out.spacy")
        assert texts("data/out.spacy") == ["王丽去北京", "第二句话"]


def test_paragraphs_keep_sentences_entities_and_marks():
    write("three.txt", "\n".join([ENTITIES] * 3))
    convert("three.txt out.spacy --n-sents 2")
    paragraph, rest = load("out.spacy")
    assert (paragraph.text, rest.text) == ("王丽去北京" * 2, "王丽去北京")
    assert len(list(paragraph.sents)) == len(paragraph.spans[UNSEGMENTED]) == 2
    assert [span.text for span in paragraph.ents] == ["王丽", "北京"] * 2


def test_english_paragraphs_have_spaces_between_sentences():
    write("english.txt", "Hello/UH\nGoodbye/UH\n")
    convert("english.txt out.spacy --lang en --n-sents 2")
    assert texts("out.spacy") == ["Hello Goodbye"]


def test_layers_are_merged_by_character():
    write("words.txt", "王丽 去 北京\n")
    write("tags.txt", "王丽/NR 去/VV 北京/NR\n")
    convert("words.txt out.spacy --merge entities.txt --merge tags.txt")
    (doc,) = load("out.spacy")
    assert [(t.tag_, t.ent_type_) for t in doc] == [("NR", "PER"), ("VV", ""), ("NR", "LOC")]
    assert UNSEGMENTED not in doc.spans


def test_partial_labels():
    convert("entities.txt out.spacy --partial")
    assert [token.ent_iob_ for token in load("out.spacy")[0]] == ["B", "I", "", "B", "I"]


def test_entity_types():
    convert("entities.txt out.spacy --entity-types PER,LOC,DATE")
    (doc,) = load("out.spacy")
    assert [span.label_ for span in doc.spans[ENTITY_TYPES]] == ["DATE", "LOC", "PER"]


def test_a_development_set_of_its_own_may_have_more_types():
    write("places.txt", "北 B-LOC\n京 I-LOC\n大 O\n")
    convert("places.txt out.spacy --entity-types LOC --dev dev.spacy --dev-from entities.txt")
    assert ENTITY_TYPES in load("out.spacy")[0].spans
    assert ENTITY_TYPES not in load("dev.spacy")[0].spans


@pytest.mark.parametrize("kind", ["gztar", "zip"])
def test_a_verified_archive(kind):
    write("data/corpus.txt", NUMBERED)
    archive = Path(shutil.make_archive("archive", kind, base_dir="data"))
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()
    convert(f"{archive.name} out.spacy --member data/corpus.txt --sha256 {digest}")
    assert len(load("out.spacy")) == 10
    assert "has no file 'other'" in convert(f"{archive.name} out.spacy --member other", status=1)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("bad.txt out.spacy", 1, "bad.txt, line 6: 'LOC' is not an entity label"),
        ("absent.txt out.spacy", 1, "absent.txt: no such file"),
        ("entities.txt out.spacy --dev dev.spacy", 1, "too few to split"),
        ("numbered.txt out.spacy --merge entities.txt", 1, "text 1 is '王丽去北京'"),
        ("numbered.txt out.spacy --sha256 00", 1, "delete the download"),
        ("numbered.txt out.spacy --encoding ascii", 1, "line 1: the text is not valid ascii"),
        ("numbered.txt out.spacy --dev bad.txt/dev.spacy", 1, "cannot be written"),
        ("numbered.txt entities.txt", 2, "ends in .spacy"),
        ("out.spacy out.spacy", 2, "named twice"),
        ("numbered.txt out.spacy --dev-from entities.txt", 2, "needs --dev"),
        ("entities.txt out.spacy --entity-types PER", 2, "every type in the corpus: LOC,PER"),
        ("entities.txt out.spacy --lang chinese", 1, "cannot load the language"),
    ],
)
def test_a_failure_names_its_cause_and_changes_no_file(arguments, status, message):
    write("bad.txt", ENTITIES + "沪 LOC\n")
    write("out.spacy", "older")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in convert(arguments, status)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_file_without_brackets_does_not_deny_the_others_organisations():
    write("news/a.txt", "[北京/ns 大学/n]nt 开学/v\n")
    write("news/b.txt", "新华社/nt 记者/n\n")
    convert("news out.spacy")
    marked = [
        [span.label_ for span in doc.spans.get(ENTITY_TYPES, [])] for doc in load("out.spacy")
    ]
    assert marked == [[], ["PERSON", "LOC"]]
    convert("news/a.txt out.spacy --dev dev.spacy --dev-from news/b.txt")
    [doc] = load("dev.spacy")
    assert [span.label_ for span in doc.spans[ENTITY_TYPES]] == ["PERSON", "LOC"]


def test_user_data_follows_its_tokens():
    data = {"id": 7, ("._.", "note", 3, None): "verb", ("._.", "note", 3, 7): "phrase"}
    doc = Doc(Vocab(), ["我们", "去", "北京"], user_data=data)
    DocBin(docs=[doc], store_user_data=True).to_disk("old.spacy")
    convert("old.spacy out.spacy")
    moved = {"id": 7, ("._.", "note", 2, None): "verb", ("._.", "note", 2, 5): "phrase"}
    assert load("out.spacy")[0].user_data == moved


def test_partial_leaves_a_development_file_complete():
    write("few.jsonl", '{"text": "去北京", "label": [[1, 3, "LOC"]]}\n')
    write("all.jsonl", '{"text": "去上海", "label": [[1, 3, "LOC"]]}\n')
    convert("few.jsonl out.spacy --partial --dev dev.spacy --dev-from all.jsonl")
    assert [load(name)[0][0].ent_iob_ for name in ("out.spacy", "dev.spacy")] == ["", "O"]


def test_linked_folders_are_read_once():
    write("corpus/a.txt", "我们 去 北京\n")
    write("elsewhere/b.txt", "天气 很 好\n")
    Path("corpus/more").symlink_to("../elsewhere")
    Path("corpus/same").symlink_to("../elsewhere")
    convert("corpus out.spacy")
    assert [doc.text for doc in load("out.spacy")] == ["我们去北京", "天气很好"]


def test_universal_tags_serve_as_fine_tags_unless_others_are_merged():
    write("ud.conllu", "1 我们 _ PRON _ _ 2 nsubj _ _\n2 出发 _ VERB _ _ 0 root _ _\n")
    write("tags.txt", "我们/PN 出发/VV\n")
    for options, tags in [("", ["PRON", "VERB"]), ("--merge tags.txt", ["PN", "VV"])]:
        convert(f"ud.conllu out.spacy {options}")
        assert [token.tag_ for token in load("out.spacy")[0]] == tags
