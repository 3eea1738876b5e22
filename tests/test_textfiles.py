import gzip
import lzma
import os
import pickle
import threading

import pytest

from spacy_joint_crf.textfiles import FileError, read_lines, replacing

SIMPLIFIED = ["防晒袖 500", "", "冰丝帽 500"]
TRADITIONAL = ["我們學習電腦網絡技術。", "今天的天氣很好，我們去公園散步。"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("encoding", "lines"),
    [
        ("utf-8", SIMPLIFIED),
        ("utf-8-sig", SIMPLIFIED),
        ("utf-16", SIMPLIFIED),
        ("gbk", SIMPLIFIED),
        ("gb18030", ["𠮷野家的牛肉饭"]),
        ("big5", TRADITIONAL),
        ("cp950", [*TRADITIONAL, "恒生指數上漲。"]),
        ("utf-8", ["🎉\ue123\u200b\u2028\x0c"]),
    ],
)
def test_encodings_and_line_ends(tmp_path, encoding, lines, line_end):
    path = tmp_path / "text.txt"
    path.write_bytes((line_end.join(lines) + line_end).encode(encoding))
    assert list(read_lines(path)) == lines


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_chinese_after_a_long_run_of_ascii(tmp_path, encoding):
    lines = ["plain text"] * 20_000 + ["今天天气很好。"] * 20_000
    path = tmp_path / "text.txt"
    path.write_text("\n".join(lines), encoding)
    assert list(read_lines(path)) == lines


@pytest.mark.parametrize(("suffix", "codec"), [("gz", gzip), ("xz", lzma)])
def test_compressed_files(tmp_path, suffix, codec):
    path = tmp_path / f"text.txt.{suffix}"
    data = codec.compress("\n".join(SIMPLIFIED).encode("gbk"))
    path.write_bytes(data)
    assert list(read_lines(path)) == SIMPLIFIED
    path.write_bytes(data[:-10])
    with pytest.raises(FileError, match="cannot be read"):
        list(read_lines(path))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_loses_nothing_to_detection(tmp_path):
    path = tmp_path / "pipe"
    os.mkfifo(path)
    threading.Thread(target=path.write_text, args=("甲\n乙\n", "utf-8"), daemon=True).start()
    assert list(read_lines(path)) == ["甲", "乙"]


@pytest.mark.parametrize("good", [10, 9000])
@pytest.mark.parametrize("encoding", ["utf_8", "gb18030"])
def test_a_bad_byte_is_reported_with_its_line(tmp_path, good, encoding):
    path = tmp_path / "text.txt"
    path.write_bytes("今天天气很好。\n".encode(encoding) * good + b"\xff\n")
    with pytest.raises(FileError, match=rf"text\.txt, line {good + 1}: .* not valid {encoding}"):
        list(read_lines(path))


@pytest.mark.parametrize("line", ["I don’t know Zürich’s mayor.", "Meet me at the café."])
def test_windows_1252_is_not_taken_for_chinese(tmp_path, line):
    path = tmp_path / "text.txt"
    path.write_text(f"Hello.\n{line}\n" * 20, "cp1252")
    with pytest.raises(FileError, match=r"line 2: .*cp1252"):
        list(read_lines(path))


def test_a_named_encoding_overrules_detection(tmp_path):
    path = tmp_path / "text.txt"
    path.write_text("café", "latin-1")
    assert list(read_lines(path, "latin-1")) == ["café"]
    with pytest.raises(FileError, match="no encoding called 'latin-99'"):
        list(read_lines(path, "latin-99"))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileError, match=r"absent\.txt: cannot be read: No such file"):
        list(read_lines(tmp_path / "absent.txt"))


def test_errors_survive_the_trip_from_a_worker():
    assert str(pickle.loads(pickle.dumps(FileError("a.txt", 3, "bad")))) == "a.txt, line 3: bad"


def test_an_error_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "out.txt"
    path.write_text("old")

    def write_half():
        with replacing(path) as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.txt", "old")]
