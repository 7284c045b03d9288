"""Text as it is compared: without case, spacing, punctuation, ligatures or markup."""

import html
import re
import string
from functools import cached_property
from unicodedata import normalize

from monitor.text import has_words

# Chinese and Japanese, where a character says about as much as a short word.
_IDEOGRAPHS = "\u3005\u3041-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
# With Thai, Lao, Burmese, Khmer and Korean: scripts in which no space marks the end of a word.
_UNSPACED = f"{_IDEOGRAPHS}\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\uac00-\ud7af"
# Accents and the vowel signs of Indic scripts, which `\w` leaves out.
_MARKS = "\u0300-\u036f\u0900-\u0963\u0970-\u0dff"
_TAGS = (
    "a|b|blockquote|br|code|div|em|h[1-6]|i|img|li|mark|ol|p|pre|span|strong|su[bp]"
    "|table|tbody|t[dhr]|thead|u|ul"
)
_MARKUP = re.compile(
    r"\]\((?:[^()\s]|\([^()\s]{0,200}\)){0,2000}+(?: \"[^\"\n]{0,200}\")?\)"  # a link's target
    rf"|</?(?:{_TAGS})(?: [a-z-]+=[^<>]{{0,2000}})? ?/?>"
    r"|(?P<entity>&#?\w{2,8};)"
    r"|\\[nrt]"  # a line break or tab that an export left escaped
)
_IDEOGRAPH_RUN = re.compile(f"[{_IDEOGRAPHS}]+")
_ASCII_SIGNS = bytes(byte for byte in range(128) if not chr(byte).isalnum())
_ASCII_LOWER = bytes.maketrans(string.ascii_uppercase.encode(), string.ascii_lowercase.encode())
_OTHER_SIGNS = re.compile(r"[^\x00-\x7f\w]")
_SENTENCE_END = re.compile("[.!?\u3002\uff01\uff1f\n]")


def letters(text: str) -> str:
    """The text's letters and digits alone, in lower case and without accents.

    With the spaces gone too, a word broken at the end of a line is whole again, and a script
    without spaces needs no dictionary.
    """
    return _letters(_without_markup(text))


def sentences(text: str) -> list[str]:
    """`letters(text)`, cut at the end of each sentence and line."""
    return list(filter(None, map(_letters, _SENTENCE_END.split(_without_markup(text)))))


def letter_offsets(text: str) -> list[int]:
    """For each of `letters(text)`, the index of the character that it comes from."""
    return [at for at, char in enumerate(_without_markup(text)) for _ in _letters(char)]


def _letters(text: str) -> str:
    if text.isascii():
        return text.encode().translate(_ASCII_LOWER, _ASCII_SIGNS).decode()
    folded = normalize("NFKD", text).casefold().encode(errors="ignore")
    kept = folded.translate(None, _ASCII_SIGNS).decode()
    return kept if kept.isascii() else _OTHER_SIGNS.sub("", kept)


def _without_markup(text: str) -> str:
    """Markup becomes spaces, and an entity its character and spaces, so that no index moves."""
    if ("]" in text and "](" in text) or "<" in text or "&" in text or "\\" in text:
        return _MARKUP.sub(_plain, text)
    return text


def _plain(markup: re.Match[str]) -> str:
    return html.unescape(markup["entity"] or "").ljust(len(markup[0]))


def count_ideographs(text: str) -> int:
    return 0 if text.isascii() else sum(map(len, _IDEOGRAPH_RUN.findall(text)))


def count_words(text: str) -> int:
    """What spaces separate, with each Chinese or Japanese character as a word."""
    if ideographs := count_ideographs(text):
        return ideographs + sum(map(has_words, _IDEOGRAPH_RUN.sub(" ", text).split()))
    return len(text.split())


_SPACED_LETTER = rf"(?:[^\W_{_UNSPACED}]|[{_MARKS}])"
_SYMBOLS = "%$\u20ac\u00a3\u00a5\u20b9+#"
_TOKEN = re.compile(
    rf"(?P<number>(?:(?<![\w-])-)?\d+(?:[.,]\d+)*)|(?P<word>(?:[^\W\d_]|[{_MARKS}])+)|[{_SYMBOLS}]"
)
_SEPARATOR = rf"(?:[^\w{_SYMBOLS}{_MARKS}]|_)"
_THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3}(?!\d))")
_INVISIBLE = re.compile("\u00ad\\s*|[\u200b-\u200d\u2060\ufeff]")
_HYPHEN = re.compile("[\u2010\u2212]")


class WholeText:
    """A short string that matches only whole: `99.9%` is in neither `199.9%` nor `99.95%`."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._letters = _letters(text)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return _whole_pattern(self._text)

    def is_in(self, text: str) -> bool:
        return any(
            self._letters in _letters(form) and self._pattern.search(_folded(form))
            for form in {text, _without_markup(text)}
        )


def _folded(text: str) -> str:
    if not text.isascii():
        text = _HYPHEN.sub("-", _INVISIBLE.sub("", normalize("NFKC", text)))
    return _THOUSANDS.sub("", text.casefold())


def _whole_pattern(text: str) -> re.Pattern[str]:
    tokens = list(_TOKEN.finditer(folded := _folded(text)))
    if not tokens:
        return re.compile(re.escape(folded.strip()) or "(?!)")
    parts = []
    for before, token in zip([None, *tokens], tokens, strict=False):
        if before:
            parts.append(_SEPARATOR + ("+" if before["number"] and token["number"] else "*"))
        parts.append(_breakable(token[0]) if token["word"] else re.escape(token[0]))
    first, last = tokens[0], tokens[-1]
    if re.match(_SPACED_LETTER, first[0]):
        parts.insert(0, r"(?<!\d)(?<!\d[.,])" if first["number"] else "")
        parts.insert(0, f"(?<!{_SPACED_LETTER})")
    if re.match(_SPACED_LETTER, last[0][-1]):
        parts.append(f"(?!{_SPACED_LETTER})")
        parts.append(r"(?![.,]\d)" if last["number"] else "")
    return re.compile("".join(parts))


def _breakable(word: str) -> str:
    """A line may end inside a word: after a hyphen, or anywhere in a script without spaces."""
    return (r"\s*" if re.search(f"[{_UNSPACED}]", word) else r"(?:-\s*)?").join(word)
