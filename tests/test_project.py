import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest
from weasel.util import load_project_config

ROOT = Path(__file__).parents[1]


@pytest.fixture
def project(tmp_path):
    """A checkout of its own. The package is linked, so that its compiled kernels are reused."""
    for name in ("project.yml", "pyproject.toml", "setup.py", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    for name in ("assets", "configs", "spacy_joint_crf"):
        (tmp_path / name).symlink_to(ROOT / name)
    return tmp_path


def test_the_custom_workflow_runs_offline_on_the_sample(project):
    pytest.importorskip("build")
    result = subprocess.run(
        [sys.executable, "-m", "spacy", "project", "run", "custom"],
        cwd=project,
        env=os.environ | {"SPACY_CONFIG_OVERRIDES": "--training.max_epochs 2", "PIP_NO_INDEX": "1"},
        capture_output=True,
        encoding="utf-8",
    )
    assert result.returncode == 0, result.stdout + result.stderr

    scores = json.loads((project / "metrics" / "custom.json").read_text())
    assert scores["token_f"] > 0.5
    assert {"tag_acc", "ents_f"} <= set(scores)

    sentences = (ROOT / "assets" / "sentences.txt").read_text("utf-8").splitlines()
    printed = [json.loads(line) for line in result.stdout.splitlines() if line.startswith("{")]
    assert ["".join(record["words"]) for record in printed] == sentences

    plugin, pipeline = sorted((project / "packages").glob("*.whl"))
    assert plugin.name.startswith("spacy_joint_crf-")
    with ZipFile(pipeline) as wheel:
        (name,) = (name for name in wheel.namelist() if name.endswith("/METADATA"))
        metadata = wheel.read(name).decode().splitlines()
    (requirement,) = (line for line in metadata if line.startswith("Requires-Dist: spacy-joint"))
    assert ">=" in requirement
    assert "<" not in requirement


@pytest.mark.parametrize("workflow", ["all", "ud", "custom", "meta"])
def test_each_step_needs_only_assets_and_earlier_outputs(project, workflow):
    config = load_project_config(project)
    commands = {command["name"]: command for command in config["commands"]}
    made = [asset["dest"] for asset in config["assets"]]
    for step in config["workflows"][workflow]:
        for dep in map(Path, commands[step]["deps"]):
            assert (project / dep).is_file() or any(map(dep.is_relative_to, made)), (step, dep)
        made.extend(commands[step].get("outputs", []))
