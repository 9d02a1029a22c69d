"""Makes spool files of further jobs out of a real one."""

import struct
import zlib
from pathlib import Path

MAGIC = b"Sounder spool 1\n"


def chunks_of(path: Path) -> list[bytes]:
    rest, chunks = path.read_bytes().removeprefix(MAGIC), []
    while rest:
        size = struct.unpack_from("<I", rest)[0]
        chunks.append(rest[8:8 + size])
        rest = rest[8 + size:]
    return chunks


def packed(chunks: list[bytes]) -> bytes:
    return MAGIC + b"".join(struct.pack("<II", len(chunk), zlib.crc32(chunk)) + chunk
                            for chunk in chunks)


def rename(chunks: list[bytes], name: str) -> None:
    """The first record starts with the file's name: its length plus one, and a zero after it."""
    size, kind, length = struct.unpack_from("<IBB", chunks[0])
    chunks[0] = (struct.pack("<IBB", size + len(name) + 1 - length, kind, len(name) + 1)
                 + name.encode() + chunks[0][5 + length:])


def copy_job(source: Path, chunks: list[bytes], folder: Path, key: int) -> Path:
    """Writes the chunks of `source` as those of the job with that key."""
    user, _, agent = source.name.split("-")
    path = folder / f"{user}-{key:016x}-{agent}"
    path.write_bytes(packed([chunks[0].replace(source.name.encode(), path.name.encode()),
                             *chunks[1:]]))
    return path
