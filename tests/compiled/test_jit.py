import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import spacy_joint_crf

PROGRAM = """
import sys
import numpy as np
from spacy_joint_crf.compiled.jit import allocating_kernel

@allocating_kernel
def ones(n):
    return np.ones(n)

print(ones(3).sum(), len(ones.stats.cache_hits), "numba.np.arraymath" in sys.modules)
"""


@pytest.fixture
def run(tmp_path):
    """Run the program beside a copy of the package."""
    package, ignore = Path(spacy_joint_crf.__file__).parent, shutil.ignore_patterns("__pycache__")
    shutil.copytree(package, tmp_path / package.name, ignore=ignore)
    (path := tmp_path / "program.py").write_text(PROGRAM)
    return lambda: subprocess.check_output([sys.executable, path], text=True).split()


def test_a_cached_kernel_runs_without_the_compiler_until_it_is_stale_or_damaged(run, tmp_path):
    compiled, cached = ["3.0", "0", "True"], ["3.0", "1", "False"]
    assert [run(), run()] == [compiled, cached]
    (tmp_path / "spacy_joint_crf" / "gold.py").write_text("# A later release")
    assert run() == compiled
    next(tmp_path.glob("__pycache__/*.nbi")).write_bytes(b"")
    assert [run(), run()] == [compiled, cached]
