"""Corpus files in folders and archives, and their checksums."""

import hashlib
import lzma
import re
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from ..textfiles import FileError

_NOT_DATA = re.compile(r"\..*|(readme|licen[cs]e)(\..*)?|__macosx", re.IGNORECASE)
_ARCHIVE_ERRORS = (
    OSError,
    EOFError,
    tarfile.TarError,
    zipfile.BadZipFile,
    lzma.LZMAError,
    zlib.error,
)


def list_files(path: Path, excluded: Collection[Path] = ()) -> list[Path]:
    """List a folder's files by name, at any depth, without hidden files, READMEs and licences."""
    if not path.exists():
        raise FileError(path, None, "no such file or folder")
    if not path.is_dir():
        return [path]
    files = {
        file.resolve(): file  # Links may lead to one file twice.
        for file in sorted(path.rglob("*", recurse_symlinks=True))
        if file.is_file()
        and file.resolve() not in excluded
        and not any(map(_NOT_DATA.fullmatch, file.relative_to(path).parts))
    }
    if not files:
        raise FileError(path, None, "the folder holds no corpus files")
    return list(files.values())


def verify(paths: Sequence[Path], checksums: Sequence[str]) -> None:
    """Require each SHA-256 checksum to be that of one of the files."""
    if not checksums:
        return
    found = {}
    for path in paths:
        with path.open("rb") as file:
            found[path] = hashlib.file_digest(file, "sha256").hexdigest()
    expected = {checksum.lower() for checksum in checksums}
    if missing := expected - set(found.values()):
        suspects = [path for path in paths if found[path] not in expected] or paths
        digests = " and ".join(found[path] for path in suspects)
        cause = (
            f"the SHA-256 is {digests}, not {min(missing)}: delete the download and fetch it again"
        )
        raise FileError(" and ".join(map(str, suspects)), None, cause)


@contextmanager
def extracted(archive: Path, member: str) -> Iterator[Path]:
    """Copy one file of a tar or zip archive to a temporary place."""
    with TemporaryDirectory() as folder:
        copy = Path(folder) / PurePosixPath(member).name
        try:
            _copy_member(archive, member, copy)
        except KeyError as error:
            raise FileError(archive, None, f"the archive has no file {member!r}") from error
        except _ARCHIVE_ERRORS as error:
            raise FileError(archive, None, "not a tar or zip archive, or a damaged one") from error
        yield copy


def _copy_member(archive: Path, member: str, copy: Path) -> None:
    if archive.suffix.lower() == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            copy.write_bytes(zipped.read(member))
        return
    with tarfile.open(archive) as tar:
        file = tar.extractfile(member)
        if file is None:
            raise KeyError(member)
        with copy.open("wb") as target:
            shutil.copyfileobj(file, target)
