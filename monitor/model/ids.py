"""The one spelling of a document's id, which judgments, replies and run files all use."""

import re
import unicodedata
from collections.abc import Sequence

from monitor.model.alert import short_hash

TEXT_ID = "text:"  # starts an id that is made from a hit's text
_WHOLE_FLOAT = re.compile(r"(?:0|[1-9][0-9]*)\.0")


def canonical_id(doc: str) -> str:
    """The id with its accents composed, and a data frame's 77.0 as 77."""
    return doc[:-2] if _WHOLE_FLOAT.fullmatch(doc) else unicodedata.normalize("NFC", doc)


def text_id(text: str) -> str:
    """The id of a hit that is known only by its text."""
    return TEXT_ID + short_hash(text)


def are_canonical(docs: Sequence[str]) -> bool:
    """A quick check for the usual case. It may say no of ids that would not change.

    An item may be several ids with NUL between them.
    """
    joined = "\0".join(docs) + "\0"
    has_float = "." in joined and ".0\0" in joined  # one character is found much faster
    return not has_float and (joined.isascii() or unicodedata.is_normalized("NFC", joined))
