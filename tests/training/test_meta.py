import numpy as np
import pytest
import spacy
from numpy.testing import assert_allclose
from spacy.training import Example
from typer.testing import CliRunner

from spacy_joint_crf.cli import app
from spacy_joint_crf.features import meta as tables
from spacy_joint_crf.features.meta import HIGH, LOW, MIDDLE, OTHER, Fired, MetaTable, count_records
from spacy_joint_crf.features.templates import Featurizer
from spacy_joint_crf.features.units import string_units
from spacy_joint_crf.models.meta import MetaScorer
from spacy_joint_crf.models.sparse import Noise
from spacy_joint_crf.pipeline.explanation import explain
from spacy_joint_crf.shards import WorkerError
from spacy_joint_crf.training import meta

KEYS = np.random.default_rng(0).integers(2**64, size=21, dtype=np.uint64)


@pytest.fixture
def counts(tmp_path):
    """Key k fires k + 1 times, in lane k % 3, over three files."""
    numbers = np.random.default_rng(0).permutation(np.repeat(np.arange(21), np.arange(1, 22)))
    for k, part in enumerate(np.array_split(numbers, 3)):
        np.save(tmp_path / f"{k}.npy", count_records(Fired(KEYS[None, part], part % 3, part >= 0)))
    return sorted(tmp_path.glob("*.npy"))


def buckets(table):
    found = dict(zip((table.records >> 24).tolist(), (table.grades % 4).tolist(), strict=True))
    return [found.get(key >> 24) for key in KEYS.tolist()]


@pytest.mark.parametrize("part", [5, 10**6])
def test_features_are_ranked_within_their_template(counts, monkeypatch, part):
    monkeypatch.setattr(tables, "_PART", part)
    expected = [None] + [LOW] * 14 + [MIDDLE] * 4 + [HIGH] * 2
    assert buckets(MetaTable.from_counts(["t"], list("abc"), counts, 100, True)) == expected
    assert (
        buckets(MetaTable.from_counts(["t"], list("abc"), counts, 8, True))
        == [None] * 13 + expected[13:]
    )


@pytest.mark.parametrize(("lanes_compete", "levels"), [(True, [4, 1, 0]), (False, [5, 3, 0])])
def test_a_level_is_the_share_of_its_chances_that_a_record_won(tmp_path, lanes_compete, levels):
    lanes, won = np.repeat([[0, 1, 1, 2, 3], [1, 1, 0, 0, 1]], [30, 3, 3, 2, 1], axis=1)
    fired = Fired(KEYS[None, [0] * len(lanes)], lanes, won == 1)
    np.save(file := tmp_path / "0.npy", count_records(fired))
    table = MetaTable.from_counts(["t"], list("abcd"), [file], 100, lanes_compete)
    assert (table.grades // 4).tolist() == levels
    assert (table.grades % 4).tolist() == [LOW, LOW, OTHER]


def test_a_bucket_scores_only_the_lane_that_it_was_counted_with(counts):
    table = MetaTable.from_counts(["t"], list("abc"), counts, 100, True).renumbered(
        ["t"], list("cb")
    )
    scorer, contexts = MetaScorer(), np.full((1, 21), 2**63, np.uint64)
    scorer.start_from(table, KEYS[:0])
    d_out = np.zeros((21, 16), np.float32)
    d_out[20, :2] = -1  # Key 20 is HIGH with "c", which is now lane 0.
    scorer.add_to(0 * d_out, KEYS[None], contexts, Noise(0.0, None))(d_out)
    scorer.finish_update(None)
    out = np.zeros_like(d_out)
    MetaScorer().from_bytes(scorer.to_bytes()).add_to(out, KEYS[None], contexts)
    expected = np.zeros_like(out)
    expected[2::3, 0] += 1  # These have the same level in the same lane,
    expected[[19, 20], [1, 0]] += 1  # and these the same grade.
    assert_allclose(out / out[19, 1], expected, rtol=0.02)


@pytest.fixture
def raw(tmp_path, blank, sample):
    (path := tmp_path / "raw.txt").write_text(
        "".join(f"{e.text}\n" for e in sample(blank())) * 2, "utf8"
    )
    return path


def test_the_command_serves_every_component(chinese_path, raw, tmp_path, train, analysis):
    result = CliRunner().invoke(app, ["meta", str(chinese_path), str(raw), str(tmp_path / "out")])
    assert result.exit_code == 0, result.output
    nlp = spacy.load(chinese_path)
    for name in nlp.pipe_names:
        file = tmp_path / "out" / f"{name.removeprefix('joint_crf_')}.meta"
        nlp.config["initialize"]["components"][name] = {"meta": str(file)}
    train(nlp, steps=5, drop=0.2)
    for file in (tmp_path / "out").iterdir():
        file.unlink()
    nlp.to_disk(tmp_path / "trained")
    loaded, text = spacy.load(tmp_path / "trained"), "王小明今天去北京开会。"
    assert analysis(loaded(text)) == analysis(nlp(text))
    for _, pipe in loaded.pipeline:
        decision = explain(pipe, loaded.make_doc(text))[3]
        assert dict(decision.shares)["meta features"] != 0
        assert sum(dict(decision.shares).values()) == pytest.approx(decision.margin, abs=1e-3)


@pytest.fixture
def start_ner(blank, train, tmp_path):
    """Starts an English NER from a table in which "Oslo" has every label of some types."""

    def start(types, **options):
        lanes = ["O", *(f"{place}-{name}" for name in types for place in "BILU")]
        key = Featurizer(["word[0]"])(string_units(["Oslo"])).item()
        records = np.arange(len(lanes), dtype=np.uint64) | key & tables.KEY
        table = MetaTable(["word[0]"], lanes, records, np.full(len(lanes), HIGH, np.uint8))
        table.to_disk(file := tmp_path / "ner.meta")
        nlp = blank("en")
        nlp.add_pipe("joint_crf_ner")
        nlp.config["initialize"]["components"]["joint_crf_ner"] = {"meta": str(file), **options}
        return nlp, train(nlp, steps=0)

    return start


def test_a_table_with_other_entity_types_is_not_taken_unseen(start_ner):
    with pytest.raises(ValueError, match="no template and label in common"):
        start_ner(["PERSON", "GPE"])
    with pytest.warns(UserWarning, match="no meta features for B-PER, I-PER, L-PER, U-PER"):
        start_ner(["PERSON", "LOC"])


def test_labels_that_the_base_lacks_have_meta_features(start_ner, blank, train, tmp_path):
    base = blank("en")
    base.add_pipe("joint_crf_ner")
    gold = {"entities": [(0, 1, "A"), (2, 3, "B"), (4, 5, "C")]}
    train(base, [Example.from_dict(base.make_doc("a b c"), gold)], steps=5)
    base.to_disk(tmp_path / "base")
    nlp, examples = start_ner([*"ABC", "LOC", "PER"], base=str(tmp_path / "base"))
    assert nlp("a b c Oslo").to_json() == base("a b c Oslo").to_json()
    nlp.update(examples)
    ner, scores = nlp.get_pipe("joint_crf_ner"), np.zeros((1, 32), np.float32)
    units = ner.units([nlp.make_doc("Oslo")])
    keys = Featurizer(ner.counted_templates)(units)
    ner.meta_scorer.add_to(scores, keys, ner.meta_scorer.contexts(units))
    assert scores[0, ner.lanes.index("U-LOC")] > scores[0, 0]


def test_tables_are_replaced_only_by_force(chinese_path, raw, tmp_path):
    (table := tmp_path / "out" / "ner.meta").parent.mkdir()
    table.write_bytes(b"\xffold")
    arguments = ["meta", str(chinese_path), str(raw.parent), str(table.parent)]
    assert "ner.meta already exists" in CliRunner().invoke(app, arguments).output
    assert [file.read_bytes() for file in table.parent.iterdir()] == [b"\xffold"]
    assert CliRunner().invoke(app, [*arguments, "--force"]).exit_code == 0
    assert len(MetaTable.from_disk(table).records)


def test_unsegmented_text_is_refused_where_nothing_segments_it(chinese_path, tmp_path):
    config = {"nlp.tokenizer.without_segmenter": "spaces"}
    nlp = spacy.load(chinese_path, config=config)
    nlp.remove_pipe("joint_crf_segmenter")
    nlp.to_disk(tmp_path / "tagger")
    for space, status in [("", 1), (" ", 0)]:
        (tmp_path / "raw.txt").write_text(space.join(["河水", "流过", "村庄"] * 9), "utf8")
        arguments = [str(tmp_path / name) for name in ("tagger", "raw.txt", "out")]
        result = CliRunner().invoke(app, ["meta", *arguments])
        assert result.exit_code == status
        assert ("has no segmenter" in result.output) == bool(status)
        (tmp_path / "raw.txt").write_text(space.join(["\n河水", "流过", "村庄", "。"]), "utf8")
        result = CliRunner().invoke(app, ["annotate", *arguments[:2]])
        assert result.exit_code == status
        assert ("line 2: the pipeline has no segmenter" in result.output) == bool(status)


@pytest.mark.parametrize("change", ["nothing", "code", "shard"])
def test_an_interrupted_run_resumes(chinese_path, raw, tmp_path, monkeypatch, change):
    (code := tmp_path / "code.py").write_text("version = 1")
    monkeypatch.setattr(meta, "SHARD_CHARACTERS", 300)
    lines, firsts, count_shard = raw.read_text("utf8").splitlines(), [], meta.count_shard

    def build(lines, folder):
        meta.build_tables(str(chinese_path), lines, tmp_path / folder, 10**6, int, code=code)
        return {file.name: file.read_bytes() for file in (tmp_path / folder).glob("*.meta")}

    def interrupted():
        yield from lines[:70]
        raise KeyboardInterrupt

    expected = build(lines, "whole")
    with pytest.raises(KeyboardInterrupt):
        build(interrupted(), "resumed")
    if change == "code":
        code.write_text("version = 2")
    elif change == "shard":
        for file in tmp_path.rglob("*ner.npy"):
            file.write_bytes(file.read_bytes()[:200])

    def count(nlp, shard, checksum):
        firsts.append(shard.first)
        return count_shard(nlp, shard, checksum)

    monkeypatch.setattr(meta, "count_shard", count)
    assert build(lines, "resumed") == expected
    assert min(firsts) > 40 if change == "nothing" else min(firsts) == 1
    assert (tmp_path / "resumed" / "meta-shards").exists() == (change == "code")


def test_a_pipeline_that_changes_before_the_workers_load_it_is_refused(chinese, tmp_path):
    chinese.to_disk(path := tmp_path / "model")

    def lines():
        chinese.get_pipe("joint_crf_segmenter").add_words(["河水"])
        chinese.to_disk(path)
        yield "河水流过村庄。"

    with pytest.raises(WorkerError, match="has changed"):
        meta.build_tables(str(path), lines(), tmp_path / "out", 10**6, int)


def test_two_components_of_one_kind_are_refused(chinese, tmp_path):
    chinese.add_pipe("joint_crf_ner", "second")
    chinese.to_disk(path := tmp_path / "model")
    with pytest.raises(ValueError, match="two components of one kind"):
        meta.build_tables(str(path), [], tmp_path / "out", 10**6, int)


def test_a_damaged_table_is_named(tmp_path, blank, train):
    (tmp_path / "ner.meta").write_bytes(b"\x85\xa6format")
    nlp = blank("en")
    nlp.add_pipe("joint_crf_ner")
    nlp.config["initialize"]["components"]["joint_crf_ner"] = {"meta": str(tmp_path / "ner.meta")}
    with pytest.raises(ValueError, match=r"ner\.meta: is not a whole table"):
        train(nlp)
