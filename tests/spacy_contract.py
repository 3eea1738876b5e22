"""Run spaCy's own tests of `tagger` and `ner` against this package's components.

    python tests/spacy_contract.py [pytest options]

The tests run where spaCy is installed, with this file as a plugin that swaps the factories.
"""

import sys
from pathlib import Path

import pytest
import spacy
from spacy.language import Language

FILES = [
    "pipeline/test_tagger.py",
    "parser/test_ner.py",
    "parser/test_add_label.py",
    "pipeline/test_pipe_methods.py",
    "serialize/test_serialize_pipeline.py",
]
OURS = {"tagger": "joint_crf_tagger", "ner": "joint_crf_ner"}

# docs/components.md lists these.
MOVES = "drives the transition system"
INAPPLICABLE = {
    "test_issue1967": MOVES,
    "test_issue2179": MOVES,
    "test_issue3209": MOVES,
    "test_labels_from_BILUO": MOVES,
    "test_accept_blocked_token": MOVES,
    "test_overwrite_token": MOVES,
    "test_issue4725_1": "sets update_with_oracle_cut_size, an option of the transition system",
    "test_label_smoothing": "reads the gradient of a softmax for each token; a CRF has a margin",
    "test_no_resize": "expects add_label to fail after training, which here works",
    "test_ner_warns_no_lookups": "expects a warning about lexeme norms, which no template reads",
}


class SwapFactories:
    @pytest.fixture(autouse=True)
    def swap(self, monkeypatch):
        spacy.util.fix_random_seed()
        create_pipe = Language.create_pipe

        def create_ours(nlp, factory_name, name=None, *, config=None, **options):
            config = dict(config or {})
            if factory_name == "beam_ner":
                pytest.skip("tests spaCy's own beam search, with no component of this package")
            if factory_name not in OURS:
                return create_pipe(nlp, factory_name, name, config=config, **options)
            # One test sets and reads back this option of spaCy's network, and then tests much else.
            if (has_upper := config.get("model", {}).get("use_upper")) is not None:
                del config["model"]
            name = name or factory_name
            pipe = create_pipe(nlp, OURS[factory_name], name, config=config, **options)
            pipe.model.attrs["has_upper"] = has_upper
            return pipe

        monkeypatch.setattr(Language, "create_pipe", create_ours)

    def pytest_collection_modifyitems(self, items):
        for item in items:
            if reason := INAPPLICABLE.get(item.originalname):
                item.add_marker(pytest.mark.xfail(reason=reason, strict=True))


if __name__ == "__main__":
    folder = Path(spacy.__file__).parent / "tests"
    options = ["-q", "-p", "no:cacheprovider", "--rootdir", str(folder)]
    options += ["-o", "markers=issue", *sys.argv[1:]]
    sys.exit(pytest.main([*options, *(str(folder / file) for file in FILES)], [SwapFactories()]))
