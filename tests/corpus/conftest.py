import pytest
import spacy

from spacy_joint_crf.corpus.readers import read_file


@pytest.fixture(scope="session")
def languages():
    return {lang: spacy.blank(lang) for lang in ("zh", "en")}


@pytest.fixture
def read(tmp_path, languages):
    """Read a text or bytes as a corpus file, and return its `Doc`s and its `Source`."""

    def read(content, lang="zh", format=None):
        path = tmp_path / "corpus.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_file(path, languages[lang], format)

    return read
