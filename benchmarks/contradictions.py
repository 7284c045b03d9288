"""Finding statements in one message that cannot both be true. The drill and the audit share it."""

import re

_NUMBER = r"\d+(?:\.\d+)?"
_MEASURE = r"[\w.-]+@\d+"
# A claim about a measure, and the words about the same measure that deny it.
_OPPOSITES = (
    ("has regressed", "has not fallen"),
    ("has regressed", "has recovered"),
    ("has regressed", "rose from"),
    ("fell from", "has not fallen"),
)


def contradictions(text):
    """A phrase for each contradiction in a message's summary and description."""
    found = [
        f"{measure} {claim}, and {denial}"
        for claim, denial in _OPPOSITES
        for measure in sorted(set(re.findall(rf"({_MEASURE}) {claim}", text)))
        if re.search(rf"(?<![\w.-]){re.escape(measure)} {denial}", text)
    ]
    if re.search(r"answers have changed.*overlap of 1(?:\.0+)?(?!\.?\d)", text):
        found.append("the answers have changed, with an overlap of 1")
    for verb, before, after in re.findall(rf"(fell|rose) from ({_NUMBER}) to ({_NUMBER})", text):
        change = float(after) - float(before)
        if change >= 0 if verb == "fell" else change <= 0:
            found.append(f"{verb} from {before} to {after}")
    return found
