"""Telling which queries look like an address, a phone number or a card number."""

import re

_EMAIL = r"[\w.+-]@[\w-]+\.\w"
# "2 tb hard drive" and "26 inch off road" are products.
_NO_STREET = r"(?:[tg]b|hard|flash|usb|ssd|thumb|disk|wheel|external|inch|in|mm|pack|off|wall)"
_STREETS = (
    rf"\b\d{{1,5}}[a-z]?,? (?:(?!{_NO_STREET}\b)(?:[^\W\d][\w'.-]*|\d+(?:st|nd|rd|th)) ){{1,3}}"
    r"(?:street|st|avenue|ave|road|rd|lane|ln|boulevard|blvd|drive|dr|way|court|ct|place|terrace"
    r"|crescent|parkway|pkwy|highway|hwy)\b",
    r"(?:strasse|str\.|\wweg|gasse|platz|allee|straat|laan|gatan|vej) \d",
    r"\b\d{1,4},? (?:rue|avenue|boulevard|chemin|impasse) \w",
    r"\b(?:calle|avenida|rua|viale|piazza) (?:[\w'.]+,? ){1,4}\d",
    r"\bp\.? ?o\.? box \d",
)
_PHONES = (
    r"\+\d(?:[ ()./-]{0,2}\d){7,14}",
    r"(?<![\w-])\(?0\d(?:[ ()./-]{0,2}\d){7,10}(?![\w-])",
    r"(?<![\w-])(?:1[ .-]?)?\(?\d{3}\)?[ .-]?\d{3}[ .-]?\d{4}(?![\w-])",
    r"(?<![\w-])(?:\d{3}-\d{4}|\d{5}[ -]\d{5}|\d{3}[ -]\d{4}[ -]\d{4})(?![\w-])",
)
_SOCIAL_SECURITY = r"\b\d{3}-\d{2}-\d{4}\b"
_CARD_IN_GROUPS = r"\b\d{4}[ .-](?:\d{4}[ .-]\d{4}[ .-]\d{4}|\d{6}[ .-]\d{4,5})\b"
_PERSONAL = re.compile("|".join((_EMAIL, *_STREETS, *_PHONES, _SOCIAL_SECURITY, _CARD_IN_GROUPS)))
# Bar codes and ISBNs are shorter, or start with another digit.
_CARD = re.compile(r"(?<!\d)[2-6]\d{13,18}(?!\d)")
_WORTH_A_LOOK = re.compile(r"@|(?<![a-z\d])\d|\d{10}")


def looks_personal(folded_query: str) -> bool:
    """Whether the query holds an e-mail or street address, or a phone or card number."""
    if not _WORTH_A_LOOK.search(folded_query):
        return False
    return bool(_PERSONAL.search(folded_query) or _CARD.search(folded_query))
