"""The file of a saved component: a header, then plain data in msgpack."""

import struct
import zlib
from typing import Any

import srsly

FORMAT_VERSION = 1

_MAGIC = b"spacy-joint-crf\0"
_HEADER = struct.Struct("<16sII")  # magic, format version, CRC-32 of the rest


def pack(state: dict[str, Any]) -> bytes:
    body = srsly.msgpack_dumps(state)
    return _HEADER.pack(_MAGIC, FORMAT_VERSION, zlib.crc32(body)) + body


def unpack(data: bytes, source: str) -> dict[str, Any]:
    """`source` names the data in errors."""
    damaged = f"{source} is truncated or damaged. Copy or install the pipeline again."
    if not _MAGIC.startswith(data[: len(_MAGIC)]):
        raise ValueError(f"{source} is damaged, or was not saved by spacy-joint-crf.")
    if len(data) < _HEADER.size:
        raise ValueError(damaged)
    _, version, checksum = _HEADER.unpack_from(data)
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{source} has format version {version}, and this release of spacy-joint-crf reads "
            f"up to {FORMAT_VERSION}. It was saved by a newer release: upgrade spacy-joint-crf."
        )
    body = memoryview(data)[_HEADER.size :]
    if zlib.crc32(body) != checksum:
        raise ValueError(damaged)
    return srsly.msgpack_loads(body)
