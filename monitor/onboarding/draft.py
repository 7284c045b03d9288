"""The text of a first config."""

import json
import re
from typing import Any

from monitor.onboarding.baseline import MEASURES, NDCG, Baseline
from monitor.onboarding.target import Section
from monitor.text import format_duration

# Text that every YAML reader takes as text. All else is written as JSON, which is YAML too.
_PLAIN = re.compile(r"(?!(?i:true|false|null|yes|no|on|off|y|n)$)[A-Za-z_][\w./-]*", re.ASCII)
_KEY_ORDER = (
    "type",
    "url",
    "index",
    "collection",
    "namespace",
    "auth",
    "headers",
    "params",
    "body",
)
_COMMENTS = {
    "body": "should match what your application sends",
    "params": "should match what your application sends",
    "hits": "the list of results in the reply",
    "id": "inside each result",
    "document": "results are chunks; this gives the judged document",
}


def draft_config(name: str, judgments: Any, retriever: Section, baseline: Baseline) -> str:
    keys = [key for key in dict.fromkeys([*_KEY_ORDER, *retriever]) if key in retriever]
    lines = [
        "# Written by `retrieval-monitor init`. Check edits with `retrieval-monitor validate`.",
        "monitors:",
        f"  - name: {_flow(name)}",
        _commented(
            f"    every: {format_duration(baseline.every)}",
            f"{baseline.searches_per_month:,} searches a month",
        ),
        f"    judgments: {_flow(judgments)}",
        "    retriever:",
        *(_commented(f"      {k}: {_flow(retriever[k])}", _COMMENTS.get(k)) for k in keys),
        f"    measures: [{', '.join(map(str, MEASURES))}]",
        "    rules:",
        "      # Just under today's values. Remove `severity` from a rule to make it critical.",
    ]
    for rule in baseline.rules():
        lines += [
            _commented(f"      - expect: {rule.expect}", rule.today),
            "        severity: warning",
        ]
    lines += [
        "      # Learns from stored runs. Meanwhile `check` exits 3, and 0 with `--record`.",
        f"      - no_regression({NDCG})",
        "",
        "# Nobody is told of a breach until there is a receiver:",
        "# alerts:",
        '#   - {type: slack, url: "${SLACK_WEBHOOK_URL}"}',
    ]
    return "\n".join(lines) + "\n"


def _commented(line: str, comment: str | None) -> str:
    return f"{line:<46}  # {comment}" if comment else line


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if isinstance(value, str) and _PLAIN.fullmatch(value):
        return value
    return json.dumps(value, ensure_ascii=not str(value).isprintable())
