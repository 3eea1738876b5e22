"""Build gensim from its source archive, and install it beside this Python. Needs a C++ compiler.

gensim 4.4.0 has no wheels after Python 3.13, and the C files in its archive are too old to compile
with a later one. Its build writes new ones if one is missing. That leaves out `fastss`, whose
Cython source is not in the archive, and with it `LevenshteinSimilarityIndex`.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

VERSION = "4.4.0"


def pip(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "pip", *arguments], check=True)


def drop_lines(path: Path, word: str) -> None:
    lines = path.read_text("utf8").splitlines(keepends=True)
    path.write_text("".join(line for line in lines if word not in line), "utf8")


with TemporaryDirectory() as folder:
    pip("download", f"gensim=={VERSION}", "--no-binary=gensim", "--no-deps", "--dest", folder)
    source = Path(folder, f"gensim-{VERSION}")
    shutil.unpack_archive(f"{source}.tar.gz", folder)
    (source / "gensim/models/word2vec_inner.c").unlink()
    drop_lines(source / "setup.py", "fastss")
    drop_lines(source / "gensim/similarities/__init__.py", "levenshtein")
    with (source / "setup.cfg").open("a", encoding="utf8") as settings:
        print(f"[build_ext]\nparallel = {os.process_cpu_count()}", file=settings)
    pip("install", source)
