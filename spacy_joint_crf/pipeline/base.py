"""What every component does alike: labels, the steps of training, saving and loading."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from spacy.attrs import TAG
from spacy.errors import Errors
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.util import load_model, minibatch
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer, set_dropout_rate

from ..features.attributes import Attributes
from ..features.meta import Fired, MetaTable
from ..features.spelling import word_hashes
from ..features.units import Units, token_array, token_units
from ..models.encoder import reads_docs
from ..models.meta import MetaScorer
from ..models.sparse import unsettle
from . import storage
from .calibration import Judged, fit_temperature
from .gold_words import seen_words
from .input_tags import check_input_tags, live_components, require_tagger
from .resources import JIEBA, is_used, jieba_notice, load_resources

_FILE = "model"
_ENOUGH = 5000  # predictions to fit a temperature to


class JointPipe(TrainablePipe):
    """A component whose model has a featurizer and can resize its output.

    `cfg` is what training finds out, and is saved. Options come from the config alone, so they can
    be changed when a pipeline is loaded.
    """

    lanes_compete = True  # A label's meta features are weighed against the other labels'.
    _meta_words = 1000  # the commonest words, which have meta features of their own

    def __init__(
        self,
        vocab: Vocab,
        model: Model,
        name: str,
        *,
        confidence: bool = False,
        scorer: Callable | None = None,
    ) -> None:
        # Labels added since the last step are not `trained`, and are never predicted.
        super().__init__(
            vocab, model, name, labels=[], trained=None, temperature=1.0, input_tags=[]
        )
        self.confidence = confidence
        self.scorer = scorer
        self._reads_docs = reads_docs(model)
        live_components.add(self)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.cfg["labels"])

    @property
    def label_data(self) -> list[str]:
        return list(self.cfg["labels"])

    @property
    def attributes(self) -> Attributes:
        return self.model.attrs["featurizer"].attributes

    @property
    def meta_scorer(self) -> MetaScorer:
        return next(shim for shim in self.model.shims if isinstance(shim, MetaScorer))

    @property
    def is_initialized(self) -> bool:
        return self.cfg["trained"] is not None

    def add_label(self, label: str) -> int:
        """Add a label, before or after training. Return 1 if it is new."""
        if not isinstance(label, str):
            raise ValueError(Errors.E187)
        if label in self.cfg["labels"]:
            return 0
        self.cfg["labels"].append(label)
        self.vocab.strings.add(label, allow_transient=False)
        return 1

    def set_output(self, nO: int) -> None:
        raise ValueError(f"The output of '{self.name}' follows from its labels. Call add_label.")

    def _set_output(self, size: int) -> None:
        self.model.attrs["resize_output"](self.model, size)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: list[str] | None = None,
        base: str | None = None,
        lexicon: list[str] = [],  # noqa: B006
        gazetteer: list[str] = [],  # noqa: B006
        clusters: str | None = None,
        vectors: list[str] = [],  # noqa: B006
        variety: str | None = None,
        meta: str | None = None,
    ) -> None:
        """Start a new model.

        labels: the labels, if they are not to be found in the examples.
        base: a pipeline whose component of this name to go on from, with all that it has learned.
            This model may have more templates and resources than that one.
        lexicon, gazetteer: word list files for the `lex_` and `gaz_` attributes. "jieba" names
            jieba's dictionary.
        clusters: a Brown cluster file, for the `cluster` attributes.
        vectors: word2vec text files that start the embeddings, as do the vocabulary's vectors.
        variety: a file of accessor varieties, from `pretrain`, for the `av_` attributes.
        meta: a table of meta features, from the `meta` command.
        """
        examples = get_examples() if callable(get_examples) else None
        if isinstance(examples, Iterable):
            examples = list(examples)
        method = f"{type(self).__name__}.initialize"
        validate_get_examples((lambda: examples) if callable(get_examples) else None, method)
        assert isinstance(examples, list)
        if base is None:
            self.cfg.update(temperature=1.0, notice="")
        else:
            self.from_bytes(_load_component(base, self.name).to_bytes())
        if "tag" in self.attributes.names:
            self.cfg["input_tags"] = require_tagger(self.name, nlp, examples)
        old, found = set(self.labels), self._find_labels(examples)
        for label in sorted(found) if labels is None else labels:
            self.add_label(label)
        self._inspect(examples, nlp)
        if base is None:
            self._use_all_labels()
            self.attributes.forget()
            self.model.initialize(X=[example.predicted for example in examples[:10]])
        elif found - old and old - found:
            unsettle(self.model)  # The task has changed, and the old weights say little of it.
        files = lexicon, gazetteer, clusters, vectors, variety
        load_resources(self.model, self.vocab, self.labels, *files)
        if JIEBA in [*lexicon, *gazetteer]:
            self.cfg["notice"] = jieba_notice()
        if self.attributes.reads("seen_") and not (seen := self.attributes.lexicons["seen"]):
            seen.add(seen_words(example.reference for example in examples))
        if meta:
            self._load_meta(meta, examples)

    def has_use_for(self, resource: str) -> bool:
        """Whether the model can take one of the options of `initialize` that name files."""
        return bool(self.counted_templates) if resource == "meta" else is_used(resource, self.model)

    def _load_meta(self, path: str, examples: Sequence[Example]) -> None:
        given = MetaTable.from_disk(path)
        table = given.renumbered(self.counted_templates, self.lanes)
        if not len(table.records) or set(self.lanes) & set(given.lanes) == {"O"}:
            raise ValueError(
                f"{path} has no template and label in common with the component '{self.name}'. "
                "Make it with a pipeline that was trained on the same units and labels."
            )
        if lacking := [lane for lane in self.lanes if lane not in given.lanes]:
            warnings.warn(
                f"{path} is from a pipeline with other labels, so the component '{self.name}' has "
                f"no meta features for {', '.join(lacking)}.",
                stacklevel=1,
            )
        units = self._gold_units([example.reference for example in examples])
        words, counts = np.unique(word_hashes(units), return_counts=True)
        self.meta_scorer.start_from(table, words[np.argsort(-counts)[: self._meta_words]])

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Learn from a batch, and from any new labels in it.

        The loss that is reported is, as in spaCy's components, the squared gradient of the scores.
        """
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        examples = list(examples) if isinstance(examples, Iterable) else examples
        validate_examples(examples, f"{type(self).__name__}.update")
        self._require_initialized()
        if not 0 <= drop < 1:
            raise ValueError(f"The dropout rate must be at least 0 and under 1, not {drop}.")
        for label in sorted(self._find_labels(examples)):
            self.add_label(label)
        if self.cfg["trained"] < len(self.cfg["labels"]):
            self._use_all_labels()
        set_dropout_rate(self.model, drop)
        losses[self.name] += self._learn(examples)
        if sgd not in (None, False):
            self.finish_update(sgd)
        return losses

    def calibrate(self, examples: Iterable[Example]) -> None:
        """Fit the temperature of the probabilities to examples that were not trained on.

        Each `example.predicted` must be as this component would receive it. Predictions do not
        change. Configs from `init-config` do this on the development set at every save.
        """
        judged: list[Judged] = []
        for batch in minibatch(examples, 64):
            if len(units := self.units([self.cleared(example.predicted) for example in batch])):
                judged.append(self._judge(units, batch))
            if sum(len(right) for _, right in judged) >= _ENOUGH:
                break
        if any(len(right) for _, right in judged):
            self.cfg["temperature"] = fit_temperature(judged)

    def units(self, docs: Sequence[Doc]) -> Units:
        """What this component labels in `docs`."""
        return self._token_units(docs)

    @property
    def counted_templates(self) -> list[str]:
        """The templates that have meta features."""
        raise NotImplementedError

    @property
    def lanes(self) -> list[str]:
        """The names of what a feature of those templates is counted with."""
        return list(self.labels)

    def fired_features(self, docs: Sequence[Doc]) -> Fired:
        """The features of the best analysis of `docs`, and of any rivals that are counted."""
        if len(units := self.units(docs)):
            return self._fired(units)
        return Fired(np.zeros((0, 0), np.uint64), np.zeros(0, np.intp), np.zeros(0, bool))

    def _gold_units(self, references: Sequence[Doc]) -> Units:
        return token_units(references)

    def _fired(self, units: Units) -> Fired:
        raise NotImplementedError

    def cleared(self, doc: Doc) -> Doc:
        """A `Doc` like this one, without annotation that would bind this component."""
        return doc

    def _judge(self, units: Units, examples: Sequence[Example]) -> Judged:
        """The predictions for the units of `examples` that gold data can tell right or wrong."""
        raise NotImplementedError

    def _find_labels(self, examples: Sequence[Example]) -> set[str]:
        """The labels that the gold data uses."""
        raise NotImplementedError

    def _inspect(self, examples: Sequence[Example], nlp: Language | None) -> None:
        """Check the training data as a whole, and note what is needed from it."""

    def _learn(self, examples: Sequence[Example]) -> float:
        """Backpropagate a batch's loss, and return the figure to report."""
        raise NotImplementedError

    def _resize(self, labels: Sequence[str]) -> None:
        """Fit the model's output, and whatever decodes it, to the trained labels."""
        raise NotImplementedError

    def _use_all_labels(self) -> None:
        self.cfg["trained"] = len(self.cfg["labels"])
        self._resize(self.labels)

    def _require_labels(self) -> None:
        if not self.labels:
            raise ValueError(
                f"{Errors.E143.format(name=self.name)} In `spacy train`, it means that the corpus "
                "has no annotation for this component: leave it out of `init-config --pipeline`."
            )

    def _require_initialized(self) -> None:
        if self.cfg["trained"] is None:
            raise ValueError(Errors.E109.format(name=self.name))

    def _token_units(self, docs: Sequence[Doc], *, text_rules: bool = False) -> Units:
        """The tokens of `docs`, with their tags if the templates read them."""
        self._require_initialized()
        units = token_units(docs, text_rules=text_rules)
        if "tag" in self.attributes.names:
            units.tags = token_array(docs, TAG)[units.positions]
            check_input_tags(self.name, units, self.cfg["input_tags"])
        return units

    def _label_hashes(self, labels: Iterable[str]) -> np.ndarray:
        return np.array([self.vocab.strings.as_int(label) for label in labels], np.uint64)

    def _state(self) -> dict[str, Any]:
        return {"cfg": self.cfg, "model": self.model.to_dict()}

    def _restore(self, state: dict[str, Any]) -> None:
        self.cfg = {**state["cfg"], "labels": []}
        for label in state["cfg"]["labels"]:
            self.add_label(label)
        if self.is_initialized:
            self._resize(self.labels[: self.cfg["trained"]])
        self.model.from_dict(state["model"])

    def _load(self, read: Callable[[], bytes], source: str) -> Self:
        state = storage.unpack(read(), source)  # The bytes are freed before the model grows.
        if state["component"] != type(self).__name__:
            raise ValueError(f"{source} holds a {state['component']}, not a {type(self).__name__}.")
        self._restore(state)
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return storage.pack({"component": type(self).__name__, **self._state()})

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        return self._load(lambda: bytes_data, f"The data of the component '{self.name}'")

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        data = self.to_bytes()
        Path(path).mkdir(exist_ok=True)
        (Path(path) / _FILE).write_bytes(data)
        if notice := self.cfg.get("notice"):
            (Path(path) / "LICENSE").write_text(notice, "utf8")

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        file = Path(path) / _FILE
        return self._load(file.read_bytes, f"The file {file}")


def _load_component(pipeline: str, name: str) -> JointPipe:
    nlp = load_model(pipeline)
    if name not in nlp.component_names or not isinstance(pipe := nlp.get_pipe(name), JointPipe):
        raise ValueError(f"The base pipeline {pipeline} has no joint CRF component named '{name}'.")
    return pipe
