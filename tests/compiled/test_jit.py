import subprocess
import sys

PROGRAM = """
import sys
import numpy as np
from spacy_joint_crf.compiled.jit import allocating_kernel

@allocating_kernel
def ones(n):
    return np.ones(n)

print(ones(3).sum(), len(ones.stats.cache_hits), "numba.np.arraymath" in sys.modules)
"""


def test_a_cached_kernel_runs_without_the_compiler(tmp_path):
    (path := tmp_path / "program.py").write_text(PROGRAM)
    runs = [subprocess.check_output([sys.executable, path], text=True).split() for _ in range(2)]
    assert runs == [["3.0", "0", "True"], ["3.0", "1", "False"]]
