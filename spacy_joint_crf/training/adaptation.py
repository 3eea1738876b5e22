"""A config that goes on from a trained pipeline."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from thinc.api import Config

from ..loading import load_pipeline
from ..pipeline.base import JointPipe
from ..presets.default import default_model
from ..presets.task import Settings, Task
from .config import COMPONENTS, find_resources, make_config, set_steps, weigh_scores

_STEPS = 1500
_LEARN_RATE = 0.005
_LEAST_BATCH = 200  # tokens; the noise of smaller batches undoes what the base has learned


def adapt_config(base: str, components: Sequence[str] | None, resources: Path | None) -> Config:
    """Train `components`, by default all the joint CRF ones, and keep the others as they are."""
    nlp = load_pipeline(base)
    base = str(Path(base).resolve()) if Path(base).exists() else base
    kinds = {
        name: nlp.get_pipe_meta(name).factory.removeprefix("joint_crf_")
        for name, pipe in nlp.components
        if isinstance(pipe, JointPipe)
    }
    present = [kind for kind in COMPONENTS if kind in kinds.values()]
    if not present or not set(components or ()) <= set(present):
        raise ValueError(
            f"The joint CRF components that {base} has to go on from are: "
            f"{','.join(present) or 'none'}. Name only those in the pipeline."
        )
    trained = [name for name, kind in kinds.items() if kind in (components or present)]
    config = make_config(nlp.vocab.lang, present)
    config["nlp"] = dict(nlp.config["nlp"])
    config["paths"]["mix"], config["corpora"]["train"]["mix"] = None, "${paths.mix}"
    config["components"] = {name: {"source": base} for name in nlp.component_names}
    config["initialize"]["components"] = {}
    config["initialize"]["before_init"] = {
        "@callbacks": "spacy.copy_from_base_model.v1",
        "tokenizer": base,
        "vocab": base,
    }
    # pkuseg loads a model to initialize.
    if nlp.config["nlp"]["tokenizer"].get("segmenter") == "pkuseg":
        assert nlp.path is not None
        folder = nlp.path.resolve() / "tokenizer" / "pkuseg_model"
        config["initialize"]["tokenizer"] = {"pkuseg_model": str(folder)}
        config["initialize"]["after_init"] = {**config["initialize"]["before_init"], "vocab": None}
    saved = nlp.config.interpolate()["components"]
    for name in trained:
        old: Any = nlp.get_pipe(name)
        characters = kinds[name] == "segmenter" or "char" in old.attributes.names
        task = Task(kinds[name], nlp.lang == "zh", characters, lexicon=old.has_use_for("lexicon"))
        files = _new_resources(old, find_resources(resources, task.component, characters))
        settings = config["components"][name] = saved[name]
        given: Settings = dict.fromkeys(files, True)
        _add_templates(settings["model"], task, replace(task, adapted=True, **given))
        if task.component == "ner":
            _restrain(settings["model"])
        pipe: Any = nlp.create_pipe(settings["factory"], name, config={"model": settings["model"]})
        used = {option: value for option, value in files.items() if pipe.has_use_for(option)}
        config["initialize"]["components"][name] = {"base": base, **used}

    training = config["training"]
    set_steps(training, _STEPS)
    training["optimizer"]["learn_rate"] = _LEARN_RATE
    training["batcher"]["least"] = _LEAST_BATCH
    # The first steps disturb the old domain most, and the new one's dev set cannot tell.
    training.update(eval_frequency=_STEPS // 4, patience=0)
    training["frozen_components"] = [name for name in nlp.pipe_names if name not in trained]
    last = max(map(nlp.component_names.index, trained))
    training["annotating_components"] = [
        name
        for name in nlp.component_names[:last]
        if name not in trained or kinds[name] == "tagger"
    ]
    training["score_weights"] = weigh_scores(nlp, trained)
    return config


def _new_resources(pipe: Any, files: Settings) -> Settings:
    """Those that feed new features alone, so that training starts from the base's own output."""
    known = {option: pipe.has_use_for(option) for option in ("lexicon", "clusters", "variety")}
    known.update(meta=bool(pipe.meta_scorer), vectors=True)
    if known["lexicon"] and "lexicon" in files:
        files["gazetteer"] = files.pop("lexicon") + files.get("gazetteer", [])
    return {option: value for option, value in files.items() if not known.get(option)}


def _restrain(model: Settings) -> None:
    """A trained network learns a few hundred sentences by heart at once, so hide more from it."""
    model.update(dropout_scale=1.5, rarity=3.0, prune=min(model["prune"], 0.02))
    if "inputs" in (network := model.get("tok2vec") or {}):
        network.update(rarity=10.0, prune=min(network["prune"], 0.01))


def _add_templates(model: Settings, before: Task, after: Task) -> None:
    """Add the default templates that the base had no reason for. They start without weights."""
    old, new = _template_lists(default_model(before)), _template_lists(default_model(after))
    for key, own in _template_lists(model).items():
        own += [template for template in new.get(key, []) if template not in old[key] + own]


def _template_lists(model: Settings) -> dict[str, list[str]]:
    lists = {key: value for key, value in model.items() if key.endswith("_templates")}
    groups = (model.get("tok2vec") or {}).get("inputs")
    return lists | ({"inputs": groups[0]} if groups else {})
