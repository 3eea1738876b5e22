"""Outside knowledge that a new model starts from. The trained model carries it."""

from collections.abc import Sequence
from functools import lru_cache
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

from spacy.vocab import Vocab
from thinc.api import Model

from ..features.attributes import cluster_classes
from ..features.lexicon import Entry
from ..features.lexicon_vectors import character_vectors
from ..features.variety import read_variety
from ..features.vectors import read_clusters, read_vectors, vocab_vectors
from ..features.wordlists import read_entries
from ..models.pretrained import Vectors, start_embeddings

JIEBA = "jieba"

_PREFIXES = {"lexicon": "lex_", "gazetteer": "gaz_", "clusters": "cluster", "variety": "av_"}


def is_used(option: str, model: Model) -> bool:
    """Whether a model has a use for a kind of resource."""
    if option in _PREFIXES:
        return model.attrs["featurizer"].attributes.reads(_PREFIXES[option])
    return any(layer.name == "bilstm" for layer in model.layers)


def load_resources(
    model: Model,
    vocab: Vocab,
    labels: Sequence[str],
    lexicon: Sequence[str],
    gazetteer: Sequence[str],
    clusters: str | None,
    vectors: Sequence[str],
    variety: str | None,
) -> None:
    attributes = model.attrs["featurizer"].attributes
    given = {"lexicon": lexicon, "gazetteer": gazetteer, "clusters": clusters, "vectors": vectors}
    for option, value in (given | {"variety": variety}).items():
        if value and not is_used(option, model):
            lack = (
                f"template that reads {_PREFIXES[option]}..." if option in _PREFIXES else "BiLSTM"
            )
            raise ValueError(
                f"[initialize] gives a component {option} = {value!r}, but its model has no "
                f"{lack}. Add one, or remove {option}."
            )
    for name, paths in [("lex", lexicon), ("gaz", gazetteer)]:
        for path in paths:
            entries = _jieba_entries() if path == JIEBA else read_entries(path, labels)
            attributes.lexicons[name].merge(entries)
    if clusters:
        attributes.clusters = cluster_classes(read_clusters(clusters))
    if variety:
        attributes.variety = read_variety(variety)
    if is_used("vectors", model):
        # Reading the training corpus has put its words in the vocabulary.
        seen = {lexeme.lower_ for lexeme in vocab}
        sources = [read_vectors(path, seen) for path in vectors]
        if vocab.vectors.size and vocab.vectors.mode == "default":
            sources.append(vocab_vectors(vocab, seen))
        start_embeddings(model, sources, [_jieba_vectors()] if JIEBA in lexicon else [])


@lru_cache(maxsize=1)
def _jieba_vectors() -> Vectors:
    return character_vectors(_jieba_entries())


def jieba_notice() -> str:
    """What every copy of the dictionary must carry."""
    text = (files("spacy_joint_crf.features") / "data" / "LICENSE-jieba").read_text("utf8")
    return f"This component holds the dictionary of jieba, under this licence.\n\n{text}"


@lru_cache(maxsize=1)
def _jieba_entries() -> list[Entry]:
    spec = find_spec("jieba")
    if spec is None or spec.origin is None:
        raise ValueError(
            "This config uses jieba's dictionary, but jieba is not installed. Install "
            "spacy-joint-crf with its extra 'train', or remove the lexicon from [initialize]."
        )
    return read_entries(Path(spec.origin).with_name("dict.txt"))
