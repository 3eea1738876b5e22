"""Users' text files as strings, and output files that are whole or absent."""

import lzma
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import charset_normalizer
import smart_open

ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp950"]  # the last is Big5 as Windows saves it
STDIN = "-"

_SAMPLE_BYTES = 1 << 16
_HIGH_BYTE = re.compile(rb"[\x80-\xff]")
_LONE_HIGH_BYTE = re.compile(rb"(?<![\x80-\xff])[\x80-\xff](?![\x80-\xff])")
_READ_ERRORS = (OSError, EOFError, lzma.LZMAError, zlib.error)


class FileError(ValueError):
    """A file that cannot be used, with the line at fault where there is one."""

    def __init__(self, path: str | Path, line: int | None, cause: str) -> None:
        super().__init__(path, line, cause)
        self.path = path
        self.line = line
        self.cause = cause

    def __str__(self) -> str:
        name = "standard input" if str(self.path) == STDIN else self.path
        place = name if self.line is None else f"{name}, line {self.line}"
        return f"{place}: {self.cause}"


def read_lines(path: str | Path, encoding: str | None = None) -> Iterator[str]:
    """Stream the lines of a plain, `.gz` or `.xz` file, without line ends or byte order marks."""
    encoding = encoding or detect_encoding(path)
    done = 0
    try:
        with _open(path, "r", encoding=encoding) as file:
            for line in file:
                done += 1
                # Files joined with `cat` have a byte order mark on later lines too.
                yield line.removesuffix("\n").removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        # Files are decoded a block at a time, so the fault lies some lines ahead.
        line_number = done + error.object[: error.start].count(b"\n") + 1
        advice = "mend it, or name its encoding, such as cp1252 or gb18030"
        cause = f"the text is not valid {encoding}: {advice}"
        if b"\0" in error.object and "16" not in encoding:
            cause = "this is not text, or it is UTF-16 without a byte order mark: save it as UTF-8"
        raise FileError(path, line_number, cause) from error
    except UnicodeError as error:
        raise FileError(path, None, f"the text is not valid {encoding}: {error}") from error
    except LookupError as error:
        raise FileError(path, None, f"there is no encoding called {encoding!r}") from error
    except _READ_ERRORS as error:
        raise _unreadable(path, error) from error


def detect_encoding(path: str | Path) -> str:
    """Name the one of `ENCODINGS` that a file is in, or else the one in which to report its fault.

    A pipe is UTF-8: it can be read only once.
    """
    if str(path) == STDIN or Path(path).is_fifo() or Path(path).is_char_device():
        return "utf_8"
    try:
        sample = _sample(path)
    except _READ_ERRORS as error:
        raise _unreadable(path, error) from error
    # No threshold, because UTF-8 full of symbols and rare characters is still UTF-8.
    matches = charset_normalizer.from_bytes(
        sample, cp_isolation=ENCODINGS, threshold=float("inf"), preemptive_behaviour=False
    )
    # In Windows-1252, an accent or a curly quote and the next letter pass for a Chinese character.
    is_western = len(_LONE_HIGH_BYTE.findall(sample)) > 0.8 * len(_HIGH_BYTE.findall(sample))
    if not matches:
        fitting = ["utf_8"] if is_western else ["utf_8", "gb18030"]
        return min(fitting, key=lambda name: sample.decode(name, "replace").count("\ufffd"))
    # A word or two can be valid in several encodings. Ties go to the commoner one.
    best = min(matches, key=lambda m: (m.encoding != "utf_8", m.chaos, ENCODINGS.index(m.encoding)))
    return "utf_8" if is_western and best.encoding != "utf_16" else best.encoding


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a draft to write, which takes the place of `path` only if no error is raised."""
    if path.is_fifo() or path.is_char_device():
        yield path
        return
    target = path.resolve()
    # The draft keeps the suffix, which decides the compression.
    draft = target.with_name(f".{os.getpid()}.{target.name}")
    new_folders = [folder for folder in target.parents if not folder.exists()]
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.touch()
        try:
            yield draft
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
            with suppress(OSError):  # Only empty ones go.
                for folder in new_folders:
                    folder.rmdir()
    except OSError as error:
        raise FileError(path, None, f"cannot be written: {error.strerror or error}") from error


def _sample(path: str | Path) -> bytes:
    """Read the first block that is not plain ASCII, and on to the end of a line."""
    with _open(path, "rb") as file:
        sample = bytearray(file.read(_SAMPLE_BYTES))
        while sample and sample.isascii():
            sample = bytearray(file.read(_SAMPLE_BYTES))
        # A line end at an even offset is the end of a character in all four encodings.
        while len(sample) % 2 or not sample.endswith((b"\n", b"\r", b"\n\0", b"\r\0")):
            if not (byte := file.read(1)):
                break
            sample += byte
    return bytes(sample)


def _open(path: str | Path, mode: str, encoding: str | None = None) -> IO[Any]:
    if str(path) == STDIN:
        return open(sys.stdin.fileno(), mode, encoding=encoding, closefd=False)
    # An absolute path is never taken for a URL.
    return smart_open.open(Path(path).absolute(), mode, encoding=encoding)


def _unreadable(path: str | Path, error: Exception) -> FileError:
    return FileError(path, None, f"cannot be read: {getattr(error, 'strerror', None) or error}")
