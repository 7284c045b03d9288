"""How a reply that came as a success says that the search failed, or is incomplete."""

import re
from collections.abc import Container
from functools import lru_cache
from typing import Any

from monitor.net.errors import RequestError, message_in
from monitor.net.redaction import Redactor
from monitor.retrievers.replies import dig

PARTIAL_SEARCH_KEYS = frozenset({"_shards", "_clusters", "timed_out", "terminated_early"})

# What a key says about the search, by its name in lower case without punctuation.
_KEY_KINDS = re.compile(
    r"""
      (?P<error>(search|backend|server|api|has|is)?(errors?|err|exceptions?|fault|failure)
          (message|messages|msg|text|reason|description|details?|type|code|no)?)
    | (?P<failed>failed)
    | (?P<success>(is)?(success|successful|succeeded|ok))
    | (?P<status>(response|result|http)?(status|code|statuscode))
    | (?P<outcome>state|result|outcome|finishreason)
    | (?P<header>meta|metadata|header|responseheader)
    | (?P<message>(status)?(message|msg|reason|details?|description))
    """,
    re.VERBOSE,
)
_FAILED_STATUS = re.compile(
    r"(?!no[ _-]err)(\w+[ _-])?"
    r"(err|error|fail|failed|failure|fatal|exception|unavailable|denied|timeout)(:.*)?"
    r"|timed[ _-]?out|unauthori[sz]ed|forbidden",
    re.DOTALL,
)
_HTTP_ERROR = re.compile(r"[45]\d\d")
_NO_ERROR = re.compile(r"|0|0\.0|20\d|-|n/a|no|nil|none|null|false|ok|success|no[ _]?errors?")
# Some services put these under `error`, though the search itself worked.
_HINT = re.compile(
    r"(did you mean|showing results for|spell(ing|[ _-]?check)([ _-]?(hint|suggestion))?(:|$)"
    r"|(no|zero)[ _](results?|hits|matches)([ _]found)?( for\b|[.!]*$|[.!;,] did you mean))",
)
_DEEPEST = 4


def reported_error(envelope: Any, ignored: Container[str] = ()) -> str:
    """The error that an object around the hits reports, not yet redacted, or nothing."""
    if not isinstance(envelope, dict) or not (sign := _failure_sign(envelope, ignored, 0)):
        return ""
    reason = _reason(envelope, 0)
    if not _is_hint(reason):
        return f"the reply reports an error: {reason or sign}"
    # `success: false` may only mean that nothing matched, but no hint excuses an error.
    errors = (
        key for key, value in envelope.items() if _kind(key) == "error" and _is_error(value, 0)
    )
    return f"the reply reports an error: {sign}" if any(errors) else ""


def raise_reported_error(reply: Any, redactor: Redactor) -> None:
    """Raises `RequestError` if the top of the reply reports an error."""
    if error := reported_error(reply):
        raise RequestError(redactor.excerpt(error))


@lru_cache(maxsize=1024)
def _kind(key: str) -> str | None:
    found = _KEY_KINDS.fullmatch(re.sub(r"[\W_]", "", key.lower()))
    return found.lastgroup if found else None


def _word(value: object) -> str:
    return "" if isinstance(value, dict | list) else str(value).strip().lower()


def _failure_sign(envelope: dict[str, Any], ignored: Container[str], depth: int) -> str:
    """The first key that says that the search failed, with its value, or nothing."""
    for key, value in envelope.items():
        kind = _kind(key)
        if kind is None or key in ignored:
            continue
        if kind in ("status", "header") and isinstance(value, dict):
            if depth < _DEEPEST and (sign := _failure_sign(value, ignored, depth + 1)):
                return sign
        elif _means_failure(kind, value):
            return f"`{key}` is {_word(value) or 'set'}"
    return ""


def _means_failure(kind: str, value: object) -> bool:
    match kind:
        case "error":
            return _is_error(value, 0)
        case "failed":
            return value is True
        case "success":
            return _word(value) in ("false", "0")
        case "status":
            word = _word(value)
            return value is False or bool(
                _FAILED_STATUS.fullmatch(word) or _HTTP_ERROR.fullmatch(word)
            )
        case "outcome":
            return bool(_FAILED_STATUS.fullmatch(_word(value)))
    return False


def _is_error(value: object, depth: int) -> bool:
    """False for the many ways to write "no error", such as null, [], "" and `{code: 0}`."""
    if not isinstance(value, dict | list):
        return not _NO_ERROR.fullmatch(_word(value)) and not _is_hint(value)
    if isinstance(value, dict):
        is_hint = any(_is_hint(value.get(key)) for key in ("type", "code", "message"))
        if is_hint or _word(value.get("code")) in ("0", "200"):
            return False
    parts = value.values() if isinstance(value, dict) else value
    return depth == _DEEPEST or any(_is_error(part, depth + 1) for part in parts)


def _is_hint(value: object) -> bool:
    return bool(_HINT.match(_word(value)))


def _reason(envelope: dict[str, Any], depth: int) -> str:
    """The service's own words: its error's, or else its message's. Codes come last."""
    reasons = []
    for key, value in envelope.items():
        kind = _kind(key)
        if kind == "error":
            errors = (e for e in (value if isinstance(value, list) else [value]) if _is_error(e, 0))
            reasons.append((2 if "code" in key.lower() else 0, message_in(next(errors, None))))
        elif kind == "message" and not _NO_ERROR.fullmatch(message_in(value).lower()):
            reasons.append((1, message_in(value)))
        elif kind in ("status", "header") and isinstance(value, dict) and depth < _DEEPEST:
            reasons.append((1, _reason(value, depth + 1)))
    return min((pair for pair in reasons if pair[1]), default=(0, ""))[1]


def searched_nothing(data: Any) -> bool:
    """Whether an OpenSearch or Elasticsearch reply has neither shards nor hits."""
    if dig(data, "_shards", "total") != 0 or dig(data, "hits", "hits"):
        return False
    return not any(isinstance(value, list) and value for value in data.values())


def partial_search(data: Any) -> str:
    """Why an OpenSearch or Elasticsearch reply is incomplete, or nothing if it is whole."""
    total, failed, successful = (
        count if isinstance(count := dig(data, "_shards", key), int) else None
        for key in ("total", "failed", "successful")
    )
    # Older servers do not count an unassigned shard as failed.
    unassigned = total - successful if total and successful is not None else 0
    if lost := failed or unassigned:
        failures = dig(data, "_shards", "failures")
        # Not the first: failures are listed in the order in which they happened.
        why = min(map(message_in, failures), default="") if isinstance(failures, list) else ""
        return f"{lost} of {total or 'the'} shards failed" + (f": {why}" if why else "")
    if any(dig(data, "_clusters", state) for state in ("skipped", "partial", "failed")):
        return "a remote cluster did not answer in full"
    if dig(data, "timed_out") is True:
        return "the search timed out in the engine (timed_out)"
    if dig(data, "terminated_early") is True:
        return "the search ended early (terminated_early)"
    return ""
