"""Hits that have lost their text, or the end of it."""

from collections import defaultdict
from typing import NamedTuple

from monitor.model.answer import Answer
from monitor.slo.regression.ranked import TOP
from monitor.text import has_words

# An edit may drop a last sentence. A text counts as cut off once it has lost a quarter.
_CUT_TO = 0.75


class TextChange(NamedTuple):
    """The hits of one answer that are now `blank` or `cut` off, and how many have `new` text.

    Each hit is given as its id and a text that it had, so that it counts once in all answers.
    """

    blank: list[tuple[str, str]]
    cut: list[tuple[str, str]]
    new: int


def text_change(before: Answer, after: Answer) -> TextChange:
    had: dict[str, list[str]] = defaultdict(list)
    for doc, text in before.chunks:
        had[doc].append(text)
    blank, cut, new = [], [], 0
    for rank, (doc, text) in enumerate(after.chunks[:TOP]):
        if not has_words(text):
            # Some documents have no text, so only their own past says that it is missing.
            if all(map(has_words, earlier := had.get(doc) or before.texts)):
                blank.append((doc, earlier[rank % len(earlier)]))
        elif text not in before.texts:
            if whole := next((old for old in had[doc] if _is_cut_from(text, old)), None):
                cut.append((doc, whole))
            else:
                new += 1
    return TextChange(blank, cut, new)


def _is_cut_from(text: str, whole: str) -> bool:
    return len(text) <= _CUT_TO * len(whole) and whole.startswith(text.rstrip(" .…"))
