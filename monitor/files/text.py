"""A user's file as bytes or text: gzipped or not, and never larger than a stated limit."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from monitor.model.errors import InputError, Problem

MIB = 1 << 20
MAX_BYTES = 512 * MIB
# Real judgments and runs shrink 3 to 30 times; a gzip bomb shrinks about 1,000 times.
MAX_EXPANSION = 200
_ALWAYS_UNPACKED = 16 * MIB
_BLOCK = 1 << 16
_GZIP = b"\x1f\x8b"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


class Unquoted(str):
    """A YAML scalar written without quotes, which may still mean a number, a boolean or null."""

    __slots__ = ()


def read_text(path: Path, *, limit: int = MAX_BYTES) -> str:
    """The file's text, with every line end as a line feed."""
    return decode(read_bytes(path, limit=limit), path)


def read_bytes(path: Path, *, limit: int = MAX_BYTES) -> bytes:
    """The file's content, unpacked if it is gzipped."""
    content = io.BytesIO()
    content.writelines(_chunks(path, limit))
    return content.getvalue()


def read_blocks(path: Path) -> Iterator[str]:
    """The text in blocks of whole lines, for files that are better not held at once."""
    chunks = _chunks(path, MAX_BYTES)
    first = next(chunks, b"")
    if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        yield decode(b"".join([first, *chunks]), path)
        return
    unfinished: list[bytes] = []
    for chunk in chain([first], chunks):
        lines, end, rest = chunk.rpartition(b"\n")
        if end:
            yield decode(b"".join([*unfinished, lines, end]), path)
            unfinished = []
        unfinished.append(rest)
    yield decode(b"".join(unfinished), path)


def unpacked_limit(packed_size: int, limit: int = MAX_BYTES) -> int:
    """The most that a compressed file of this size may hold."""
    return min(limit, max(_ALWAYS_UNPACKED, packed_size * MAX_EXPANSION))


def decode(content: bytes, path: Path) -> str:
    """UTF-8, or what Windows saves instead: UTF-16 and code page 1252."""
    if content.isascii():
        text = content.decode()
    else:
        from charset_normalizer import from_bytes

        # With no threshold, the first encoding that fits wins, however odd the text looks.
        matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=100, steps=1)
        found = {name: match for match in matches for name in match.could_be_from_charset}
        text = next((str(found[name]) for name in _ENCODINGS if name in found), "\0")
    if "\0" in text:
        raise InputError(
            Problem("the file is not text in a known encoding; save it as UTF-8", path)
        )
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _chunks(path: Path, limit: int) -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            size = path.stat().st_size
            packed = file.peek(2).startswith(_GZIP)
            limit = unpacked_limit(size, limit) if packed and size else limit
            stream = gzip.GzipFile(fileobj=file) if packed else file
            total = 0
            while chunk := stream.read(_BLOCK):
                total += len(chunk)
                if max(size, total) > limit:
                    verb = "unpacks to more" if packed else "is larger"
                    message = f"the file {verb} than the limit of {limit / MIB:.3g} MiB"
                    raise InputError(Problem(message, path))
                yield chunk
    except FileNotFoundError:
        raise InputError(Problem("no such file; check the path", path)) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(Problem(f"the gzip file is damaged or cut short: {error}", path)) from None
    except OSError as error:
        raise InputError(Problem(f"cannot read the file: {error.strerror}", path)) from None
