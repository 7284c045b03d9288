"""Finding statements in one message that cannot both be true. The drill and the audit share it."""

import operator
import re

_NUMBER = r"\d+(?:\.\d+)?"
_COUNT = r"\d[\d,]*"
_CHANGE = r"results have regressed|answers have changed"
_NO_CHANGE = (
    r"has not (?:fallen|risen)|same results as before|scores as well as its judgments allow"
    r"|hold 100% of their normal results\.|overlap of 1(?:\.0+)?(?!\.?\d)"
)
_MEETS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}


def contradictions(text):
    """A phrase for each contradiction in a message's summary and description."""
    checks = (_changes, _directions, _thresholds, _counts)
    return [found for check in checks for found in check(text)]


def _changes(text):
    if (claim := re.search(_CHANGE, text)) and (denial := re.search(_NO_CHANGE, text)):
        yield f"{claim[0]}, and {denial[0]}"


def _directions(text):
    for verb, before, after in re.findall(rf"(fell|rose) from ({_NUMBER}) to ({_NUMBER})", text):
        if _MEETS[">=" if verb == "fell" else "<="](float(after), float(before)):
            yield f"{verb} from {before} to {after}"
    for measure, verb in re.findall(r"(\S+) has not (fallen|risen)", text):
        went = rf"(?<!\S){re.escape(measure)} went from ({_NUMBER}) to ({_NUMBER})"
        for before, after in re.findall(went, text):
            if _MEETS["<" if verb == "fallen" else ">"](float(after), float(before)):
                yield f"{measure} has not {verb}, and went from {before} to {after}"


def _thresholds(text):
    """Only a value and a threshold in the same unit are compared."""
    claim = rf" is ({_NUMBER})(%|m?s|)(?: for .*?)?, (expected|which meets) ([<>]=?) ({_NUMBER})\2"
    for value, _, words, sign, limit in re.findall(rf"{claim}(?!\.?\w)", text):
        if _MEETS[sign](float(value), float(limit)) is (words == "expected"):
            yield f"is {value}, {words} {sign} {limit}"


def _counts(text):
    for part, whole in re.findall(rf"(?<![\w.])({_COUNT}) of (?:the )?({_COUNT}) [a-z]", text):
        if int(part.replace(",", "")) > int(whole.replace(",", "")):
            yield f"{part} of {whole}"
