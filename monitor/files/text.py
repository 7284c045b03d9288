"""A user's file as bytes or text: gzipped or not, and never larger than a stated limit."""

import gzip
import io
import zlib
from pathlib import Path

from monitor.model.errors import InputError, Problem

MIB = 1 << 20
MAX_BYTES = 512 * MIB
# Real judgments and runs shrink 3 to 30 times; a gzip bomb shrinks about 1,000 times.
MAX_EXPANSION = 200
_ALWAYS_UNPACKED = 16 * MIB
_GZIP = b"\x1f\x8b"


def read_text(path: Path, *, limit: int = MAX_BYTES) -> str:
    """The file's text, with every line end as a line feed."""
    return decode(read_bytes(path, limit=limit), path)


def read_bytes(path: Path, *, limit: int = MAX_BYTES) -> bytes:
    """The file's content, unpacked if it is gzipped."""
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > limit
            content = b"" if too_large else _read_past(file, limit)
        if too_large or len(content) > limit:
            raise InputError(Problem(f"the file is larger than {limit / MIB:g} MiB", path))
    except FileNotFoundError:
        raise InputError(Problem("no such file; check the path", path)) from None
    except OSError as error:
        raise InputError(Problem(f"cannot read the file: {error.strerror}", path)) from None
    return _unpack(content, path, limit) if content.startswith(_GZIP) else content


def unpacked_limit(packed_size: int, limit: int = MAX_BYTES) -> int:
    """The most that a compressed file of this size may hold."""
    return min(limit, max(_ALWAYS_UNPACKED, packed_size * MAX_EXPANSION))


def decode(content: bytes, path: Path) -> str:
    """UTF-8, or what Windows saves instead: UTF-16 and code page 1252."""
    text = content.decode("ascii") if content.isascii() and b"\0" not in content else None
    if text is None:
        from charset_normalizer import from_bytes

        encodings = ["utf_8", "utf_16", "cp1252"]
        matches = from_bytes(content, cp_isolation=encodings, threshold=100, steps=1)
        found = {name: match for match in matches for name in match.could_be_from_charset}
        text = next((str(found[name]) for name in encodings if name in found), "\0")
    if "\0" in text:
        raise InputError(Problem("the file is not text; save it as UTF-8", path))
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _read_past(file: io.BufferedIOBase, limit: int) -> bytes:
    """All of a stream, or a little more than the limit."""
    content = io.BytesIO()
    while content.tell() <= limit and (block := file.read(MIB)):
        content.write(block)
    return content.getvalue()


def _unpack(packed: bytes, path: Path, limit: int) -> bytes:
    limit = unpacked_limit(len(packed), limit)
    try:
        content = _read_past(gzip.GzipFile(fileobj=io.BytesIO(packed)), limit)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(Problem(f"the gzip file is damaged or cut short: {error}", path)) from None
    if len(content) > limit:
        message = f"the file unpacks to more than {limit / MIB:.3g} MiB, the limit for its size"
        raise InputError(Problem(message, path))
    return content
