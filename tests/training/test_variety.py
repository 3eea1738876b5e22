from collections import Counter, defaultdict

import numpy as np
import pytest

from spacy_joint_crf.features.attributes import Attributes
from spacy_joint_crf.features.units import character_units
from spacy_joint_crf.features.variety import COLUMNS, read_variety
from spacy_joint_crf.textfiles import FileError
from spacy_joint_crf.training import rawtext, variety


def written(tmp_path, lines, min_count=1, limit=10**6):
    (tmp_path / "text").write_text("\n".join(lines) + "\n", "utf8")
    stream = rawtext.make_stream(tmp_path / "text", rawtext.characters, tmp_path / "ids", 1, 99)
    size = variety.write_variety(tmp_path / "out", stream, min_count, limit)
    rows = [line.split("\t") for line in (tmp_path / "out").read_text("utf8").splitlines()]
    assert size == len(rows)
    return {string: tuple(map(int, figures)) for string, *figures in rows}


@pytest.mark.parametrize("block", [7, 10**6])
def test_the_figures_are_those_of_a_plain_count(tmp_path, monkeypatch, block):
    monkeypatch.setattr(variety, "_BLOCK", block)
    random = np.random.default_rng(0)
    lines = ["".join(random.choice(list("河水村庄，"), size)) for size in (1, 90, 3, 200)]
    counts, sides = Counter(), defaultdict(set)
    for k, line in enumerate(f"，{line}，" for line in lines):
        for start in range(1, len(line)):
            for end in range(start + 1, min(start + 5, len(line))):
                counts[string := line[start:end]] += 1
                for side, neighbour in enumerate([line[start - 1], line[end]]):
                    sides[string, side].add((k, start) if neighbour == "，" else neighbour)
    expected = {s: (n, len(sides[s, 0]), len(sides[s, 1])) for s, n in counts.items() if n > 1}
    assert written(tmp_path, lines, min_count=2) == expected


def test_the_limit_keeps_the_commonest_of_each_length(tmp_path):
    assert set(written(tmp_path, ["河水", "河水", "河", "村庄"], limit=1)) == {"河", "河水"}


def test_attributes_give_the_logarithms_for_strings_within_a_sentence(tmp_path):
    lines = ["河\t50\t9\t9", "水\t50\t9\t9", "河水\t49\t7\t3", "河水流\t9\t1\t8", "水村\t9\t9\t9"]
    (tmp_path / "file").write_text("\n".join(["string count left right", *lines]), "utf8")
    attributes = Attributes(COLUMNS)
    attributes.variety = read_variety(tmp_path / "file")
    loaded = Attributes(COLUMNS)
    loaded.from_dict(attributes.to_dict())
    columns = loaded.columns(character_units("河水流河水\n村")[0])
    assert [columns[loaded.rows[name]].tolist() for name in COLUMNS[:5]] == [
        [21, 0, 0, 21, 0, 0],  # Twice as common as by chance.
        [3, 0, 0, 3, 0, 0],
        [2, 0, 0, 2, 0, 0],
        [1, 0, 0, 0, 0, 0],
        [3, 0, 0, 0, 0, 0],
    ]


def test_a_bad_line_is_named(tmp_path):
    (tmp_path / "file").write_text("河水 4 2 2\n村庄 4\n", "utf8")
    with pytest.raises(FileError, match="line 2: expected a string and three"):
        read_variety(tmp_path / "file")
