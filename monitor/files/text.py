"""A user's file as bytes or text: gzipped or not, and never larger than a stated limit."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from monitor.model.errors import InputError, Problem

MIB = 1 << 20
MAX_BYTES = 512 * MIB
# Real judgments and runs shrink 3 to 30 times; a gzip bomb shrinks about 1,000 times.
MAX_EXPANSION = 200
_ALWAYS_UNPACKED = 16 * MIB
_BLOCK = 1 << 16
_GZIP = b"\x1f\x8b"
UTF_8, UTF_16 = "UTF-8", "UTF-16"
_UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# The detector uses the web's names, and the web means Windows' larger character sets by them.
_CODECS = {"Shift_JIS": "cp932", "EUC-KR": "cp949"}
# An accented letter or a curly quote in UTF-8, which Western text has no other way to spell.
_WESTERN_UTF_8 = re.compile(rb"\xc3[\x80-\xbf]|\xe2\x80[\x80-\xbf]")
_DETECTED_LINES = 2_000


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
    """The text in blocks of whole lines, for files that are better not held at once."""
    chunks = _chunks(path, limit)
    first = next(chunks, b"")
    if first.startswith(_UTF_16_MARKS) or b"\0" in first:
        yield decode(b"".join([first, *chunks]), path, encoding)
        return
    line = 1
    for block in _whole_lines(chain([first], chunks)):
        if encoding is None and not block.isascii():
            encoding = encoding_of(block)
        yield decode(block, path, encoding, first_line=line)
        line += block.count(b"\n")


def _whole_lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    unfinished: list[bytes] = []
    for chunk in chunks:
        lines, end, rest = chunk.rpartition(b"\n")
        if end:
            yield b"".join([*unfinished, lines, end])
            unfinished = []
        unfinished.append(rest)
    yield b"".join(unfinished)


def unpacked_limit(packed_size: int, limit: int = MAX_BYTES) -> int:
    """The most that a compressed file of this size may hold."""
    return min(limit, max(_ALWAYS_UNPACKED, packed_size * MAX_EXPANSION))


def encoding_of(content: bytes) -> str:
    """The encoding's name. UTF-8 with a few stray bytes is still UTF-8, so that they are named."""
    if content.startswith(_UTF_16_MARKS):
        return UTF_16
    if content.isascii() or content.startswith(codecs.BOM_UTF8):
        return UTF_8
    valid = content.decode(errors="ignore")
    stray = len(content) - len(valid.encode())
    if not stray or stray <= len(valid) - len(valid.encode("ascii", "ignore")):
        return UTF_8
    from chardetng_py import detect

    lines = (line for line in content.splitlines(keepends=True) if not line.isascii())
    sample = b"".join(islice(lines, _DETECTED_LINES))
    # The hint settles close calls for Windows-1252, by far the commonest.
    name: str = detect(sample, tld=b"uk")
    return UTF_8 if name == "windows-1252" and _WESTERN_UTF_8.search(content) else name


def decode(content: bytes, path: Path, encoding: str | None = None, *, first_line: int = 1) -> str:
    """The text, in the given encoding or else the detected one, with line feeds as line ends."""
    encoding = encoding or encoding_of(content)
    codec = _CODECS.get(encoding, encoding)
    try:
        text = content.decode(codec).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        text = content[: error.start].decode(codec, "replace")
        if b"\0" not in content or encoding == UTF_16:
            lines = re.split(r"\r\n?|\n", text)
            message = (
                f"the byte {content[error.start]:#04x} at column {len(lines[-1]) + 1} is not "
                f"{encoding}; retype it and save the file as UTF-8, or set `encoding`"
            )
            raise InputError(Problem(message, path, first_line + len(lines) - 1)) from None
        text = "\0"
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
