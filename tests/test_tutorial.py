"""The tutorial's commands and code, in order, on a small stand-in for the demo pipeline."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from spacy.cli import app
from spacy.tokens import DocBin
from spacy.util import registry
from typer.testing import CliRunner

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


def test_the_tutorial_runs(tmp_path, monkeypatch, chinese_path, shared_chinese, sample):
    registry.cli.get_all()  # As the `spacy` command does, which adds ours to it.
    monkeypatch.chdir(tmp_path)
    for folder in ("training/news", "corpus/news", "packages"):
        Path(folder).mkdir(parents=True)
    Path("assets").symlink_to(ROOT / "assets")
    Path("training/news/model-best").symlink_to(chinese_path)
    DocBin(docs=[e.reference for e in sample(shared_chinese)]).to_disk("corpus/news/train.spacy")
    quick = [
        "--training.max_steps=60",
        "--training.eval_frequency=60",
        "--training.batcher.scale=2",
    ]

    names, blocks = {}, BLOCK.findall((ROOT / "docs" / "tutorial.md").read_text("utf8"))
    assert len(blocks) > 10
    for language, title, code in blocks:
        if title:
            Path(title).write_text(code, "utf8")
        elif language == "python":
            exec(code, names)
        else:
            for _, *arguments in map(shlex.split, code.splitlines()):
                result = CliRunner().invoke(app, arguments + quick * (arguments[0] == "train"))
                assert result.exit_code == 0, (arguments, result.output, result.exception)

    assert len(Path("corpus/clinic/next.jsonl").read_text("utf8").splitlines()) == 5
    # A new process has only the package's own copy of the attribute.
    Path("drugs.py").unlink()
    build = [
        "-m",
        "build",
        "--no-isolation",
        "--wheel",
        "--outdir",
        ".",
        "packages/zh_clinic-0.1.0",
    ]
    subprocess.run([sys.executable, *build], check=True, capture_output=True)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), "site", "zip")
    code = "import zh_clinic; assert zh_clinic.load()('患者服用布洛芬。').ents[0].label_ == 'DRUG'"
    subprocess.run([sys.executable, "-c", code], cwd="site", check=True)
