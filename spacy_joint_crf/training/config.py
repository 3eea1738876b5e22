"""A whole training config for a pipeline."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language
from spacy.util import CONFIG_SECTION_ORDER
from thinc.api import Config

from ..pipeline.resources import JIEBA
from ..presets import paper
from ..presets.default import default_model
from ..presets.task import Settings, Task

COMPONENTS = ("segmenter", "tagger", "ner", "parser")

# The files of a resources folder, for components on characters and on words.
VECTORS = {True: ["characters.vec", "bigrams.vec"], False: ["words.vec", "characters.vec"]}
CLUSTERS = {True: "characters.clusters", False: "words.clusters"}
VARIETY = "strings.variety"
GAZETTEER = "gazetteer.txt"
LEXICON = "lexicon.txt"
RESOURCE_FILES = sorted(
    {*VECTORS[True], *VECTORS[False], *CLUSTERS.values(), VARIETY, GAZETTEER, LEXICON}
    | {f"{component}.meta" for component in COMPONENTS}
)

_TAGGING_TOKENIZERS = ("ja", "ko")  # Their tags would stay in place of the tagger's.
_STEPS = 3200  # A lone component, whose steps are cheap, may take twice as many.
_PAPER_STEPS = 16000


def make_config(
    lang: str,
    components: Sequence[str],
    mode: str = "joint",
    preset: str = "default",
    resources: Path | None = None,
) -> Config:
    _check(lang, components, preset)
    components = [name for name in COMPONENTS if name in components]
    chinese, segments = lang == "zh", "segmenter" in components
    on_characters = chinese and components == ["ner"]
    reader = {
        "@readers": "spacy_joint_crf.Corpus.v1",
        "gold_tokens": not segments and not on_characters,
    }
    config: Settings = {
        "nlp": {"lang": lang, "batch_size": 256},
        "corpora": {part: {**reader, "path": f"${{paths.{part}}}"} for part in ("train", "dev")},
        "training": _training(preset, components),
        "initialize": {"components": {}},
    }
    if chinese:
        fallback = "error" if segments else "characters" if on_characters else "spaces"
        tokenizer = {"@tokenizers": "spacy_joint_crf.Tokenizer.v1", "without_segmenter": fallback}
        config["nlp"]["tokenizer"] = tokenizer
    nlp = spacy.blank(lang, config=config)
    for component in components:
        name, characters = f"joint_crf_{component}", on_characters or component == "segmenter"
        files = find_resources(resources, component, characters, preset)
        if chinese and preset == "default":
            files["lexicon"] = [JIEBA, *files.get("lexicon", [])]
        task = Task(
            component, chinese, characters, "tagger" in components, **dict.fromkeys(files, True)
        )
        model = paper.paper_model(task) if preset == "paper" else default_model(task)
        options = paper.paper_loss(component) if preset == "paper" else {}
        if component == "tagger" and lang in _TAGGING_TOKENIZERS:
            options["overwrite"] = True
        pipe: Any = nlp.add_pipe(name, config={**options, "model": {**model, "mode": mode}})
        if "tag" in pipe.attributes.names:
            nlp.config["training"]["annotating_components"] = ["joint_crf_tagger"]
        nlp.config["initialize"]["components"][name] = {
            option: value for option, value in files.items() if pipe.has_use_for(option)
        }
    trained = list(nlp.pipe_names)
    if not chinese and "parser" not in components:
        nlp.add_pipe("sentencizer", config={"scorer": None})
    nlp.config["training"]["score_weights"] = weigh_scores(nlp, trained)
    return Config(nlp.config, section_order=CONFIG_SECTION_ORDER)


def weigh_scores(nlp: Language, trained: Sequence[str]) -> Settings:
    """The main score of each trained component counts equally, and no other's is shown."""
    weights: Settings = dict.fromkeys(nlp.config["training"]["score_weights"])
    for name in trained:
        own = nlp.get_pipe_meta(name).default_score_weights or {}
        weights.update({key: weight and round(1 / len(trained), 2) for key, weight in own.items()})
    return weights


def set_steps(training: Settings, steps: int) -> None:
    training.update(max_steps=steps, eval_frequency=steps // 8, patience=3 * steps // 8)


def _check(lang: str, components: Sequence[str], preset: str) -> None:
    if not components or not set(components) <= set(COMPONENTS):
        raise ValueError(
            f"A pipeline is one or more of {','.join(COMPONENTS)}, not {','.join(components)!r}."
        )
    if "segmenter" in components and lang != "zh":
        raise ValueError(
            f"The segmenter is for Chinese, not {lang!r}. Leave it out of the pipeline."
        )
    if preset == "paper" and "parser" in components:
        raise ValueError("The paper has no parser. Leave it out, or use the default preset.")
    if preset == "paper" and "ner" in components and "tagger" not in components:
        raise ValueError("The paper's NER reads tags. Add the tagger to the pipeline.")


def find_resources(
    folder: Path | None, component: str, characters: bool, preset: str = "default"
) -> Settings:
    if folder is None:
        return {}

    def present(*names: str) -> list[str]:
        return [str(folder.resolve() / name) for name in names if (folder / name).exists()]

    # Bigram vectors cost the default segmenter a quarter of a point.
    without_bigrams = (component, preset) == ("segmenter", "default")
    files = {
        "lexicon": present(LEXICON),
        "gazetteer": present(GAZETTEER) if component == "ner" else [],
        "clusters": "".join(present(CLUSTERS[characters])),
        "vectors": present(*VECTORS[characters][: 1 if without_bigrams else None]),
        "variety": "".join(present(VARIETY)),
        "meta": "".join(present(f"{component}.meta")),
    }
    return {option: value for option, value in files.items() if value}


def resources_in(config: Config) -> set[str]:
    """The names of the files that a config's components start from."""
    return {
        Path(path).name
        for options in config["initialize"]["components"].values()
        for value in options.values()
        for path in (value if isinstance(value, list) else [value])
    } & set(RESOURCE_FILES)


def _training(preset: str, components: Sequence[str]) -> Settings:
    training: Settings = {
        "dropout": 0.3,
        "before_to_disk": {
            "@callbacks": "spacy_joint_crf.Calibrate.v1",
            "corpus": "${corpora.dev}",
        },
        "batcher": {"@batchers": "spacy_joint_crf.Batcher.v1", "scale": 0.28},
        "logger": {"@loggers": "spacy.ConsoleLogger.v3", "progress_bar": "eval"},
        "optimizer": {"@optimizers": "Adam.v1", "learn_rate": 0.006, "use_averages": False},
    }
    set_steps(training, _PAPER_STEPS if preset == "paper" else _STEPS)
    if preset == "paper":
        adagrad = {"learn_rate": paper.LEARN_RATE, "L2": paper.L2}
        training["optimizer"] = {"@optimizers": "spacy_joint_crf.Adagrad.v1", **adagrad}
        training["dropout"] = paper.DROPOUT
    elif len(components) == 1:
        training["max_steps"] *= 2
        if "tagger" in components:  # Its score rises smoothly, and once it stops, it has stopped.
            training["patience"] = training["eval_frequency"]
    return training
