"""A user's file as bytes or text: gzipped or not, and never larger than a stated limit."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import chardet

from monitor.model.errors import InputError, Problem

MIB = 1 << 20
MAX_BYTES = 512 * MIB
# Real judgments and runs shrink 3 to 30 times; a gzip bomb shrinks about 1,000 times.
MAX_EXPANSION = 200
_ALWAYS_UNPACKED = 16 * MIB
_BLOCK = 1 << 17
_GZIP = b"\x1f\x8b"
_WORD = re.compile(rb'[^\s,;"]+')
_SAMPLE = 1 * MIB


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


def starts_with(path: Path, signature: bytes) -> bool:
    """Whether this is a regular file with these first bytes. A pipe is left unread."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return file.read(len(signature)) == signature
    except OSError:
        return False


def read_blocks(
    path: Path, *, limit: int = MAX_BYTES, encoding: str | None = None
) -> Iterator[str]:
    """The text in blocks of whole lines. An encoding that is not given is that of the first."""
    chunks = _chunks(path, limit)
    first = next(chunks, b"")
    unfinished: list[str] = []
    for text in _decoded(chain([first], chunks), path, encoding or detect_encoding(first, path)):
        lines, end, rest = text.rpartition("\n")
        if end:
            yield "".join([*unfinished, lines, end])
            unfinished = []
        unfinished.append(rest)
    yield "".join(unfinished)


def unpacked_limit(packed_size: int, limit: int = MAX_BYTES) -> int:
    """The most that a compressed file of this size may hold."""
    return min(limit, max(_ALWAYS_UNPACKED, packed_size * MAX_EXPANSION))


def detect_encoding(content: bytes, path: Path) -> str:
    """The name of the encoding. UTF-8 with stray bytes of another one is refused at the first."""
    if content.isascii():
        return "UTF-8"
    found = chardet.detect(
        content, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(content)
    )
    encoding = found["encoding"] or "UTF-8"
    if not encoding.upper().startswith("UTF"):
        # Text in any other encoding is valid UTF-8 only here and there, by chance.
        words = [word for word in _WORD.findall(content[:_SAMPLE]) if not word.isascii()]
        if 10 * sum("\ufffd" not in word.decode(errors="replace") for word in words) > len(words):
            decode(content, path, "UTF-8")
    return encoding


def decode(content: bytes, path: Path, encoding: str | None = None) -> str:
    """The text, in the given encoding or else the detected one, with line feeds as line ends."""
    return "".join(_decoded([content], path, encoding or detect_encoding(content, path)))


def _decoded(chunks: Iterable[bytes], path: Path, encoding: str) -> Iterator[str]:
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    line = 1
    for chunk in chain(chunks, [b""]):
        try:
            text = decoder.decode(chunk, final=not chunk).removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            lines = re.split(r"\r\n?|\n", error.object[: error.start].decode(encoding, "replace"))
            message = (
                f"the byte {error.object[error.start]:#04x} at column {len(lines[-1]) + 1} is not "
                f"{encoding} text; retype it and save the file as UTF-8, or set `encoding`"
            )
            raise InputError(Problem(message, path, line + len(lines) - 1)) from None
        if "\0" in text:
            message = "there is a NUL character here, which is not text; remove it"
            raise InputError(Problem(message, path, line + text.count("\n", 0, text.index("\0"))))
        line += text.count("\n")
        yield text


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
