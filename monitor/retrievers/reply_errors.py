"""How OpenSearch and Elasticsearch say, inside an HTTP 200, that an answer is incomplete."""

from typing import Any

from monitor.net.errors import message_in
from monitor.retrievers.replies import dig

SIGNS = frozenset({"_shards", "_clusters", "timed_out", "terminated_early"})


def partial_search(data: Any) -> str:
    """Why the reply must not be scored, or nothing. It may come from any service."""
    total, failed, successful = (
        count if isinstance(count := dig(data, "_shards", key), int) else None
        for key in ("total", "failed", "successful")
    )
    if total == 0:
        return "no index matches"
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
