"""Write the two tables in `spacy_joint_crf/features/data`.

Needs the Debian packages `opencc` and `unicode-data`.
"""

import bz2
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

DATA = Path(__file__).parent.parent / "spacy_joint_crf" / "features" / "data"
OPENCC = Path("/usr/share/opencc")
UNIHAN = Path("/usr/share/unicode/Unihan_IRGSources.txt.bz2")


def opencc_table(name: str) -> dict[str, str]:
    """Each character's first conversion in one of OpenCC's tables."""
    with tempfile.NamedTemporaryFile("r", encoding="utf8") as text:
        files = ["-i", str(OPENCC / f"{name}.ocd2"), "-o", text.name]
        subprocess.run(["opencc_dict", *files, "-f", "ocd2", "-t", "text"], check=True)
        return {line.split()[0]: line.split()[1] for line in text}


def write_simplified() -> None:
    simplified = opencc_table("TSCharacters")
    regional = opencc_table("HKVariantsRev") | opencc_table("TWVariantsRev")
    # Taiwan and Hong Kong forms fold like the standard form, unless it folds back to them.
    for variant, standard in regional.items():
        target = simplified.get(standard, standard)
        if simplified.get(variant, variant) == variant and target != variant:
            simplified[variant] = target
    pairs = []
    for source, target in sorted(simplified.items()):
        for _ in range(3):
            target = simplified.get(target, target)
        if source != target:
            pairs.append(source + target)
    (DATA / "simplified.txt").write_text("\n".join(pairs) + "\n", encoding="utf8")


def write_radicals() -> None:
    characters = defaultdict(list)
    with bz2.open(UNIHAN, "rt", encoding="utf8") as lines:
        for code, field, value in (line.split("\t") for line in lines if line.startswith("U+")):
            if field == "kRSUnicode" and int(code[2:], 16) <= 0xFFFF:
                characters[int(value.split(".")[0].rstrip("'"))].append(chr(int(code[2:], 16)))
    rows = ["".join(characters[radical]) for radical in range(1, 215)]
    (DATA / "radicals.txt").write_text("\n".join(rows) + "\n", encoding="utf8")


if __name__ == "__main__":
    write_simplified()
    write_radicals()
