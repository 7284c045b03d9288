"""What to check and what to run for a diagnosis. Alerts, pages and `explain` share it."""

from typing import NamedTuple

from monitor.model.cause import Cause
from monitor.model.diagnosis import Diagnosis


class Command(NamedTuple):
    """A command worth running. The caller puts the config and monitor before its `options`."""

    purpose: str
    name: str
    options: tuple[str, ...] = ()


class Advice(NamedTuple):
    """The next steps after a diagnosis. `check` is empty when nothing is wrong."""

    check: str
    commands: tuple[Command, ...]


_CHECKS = {
    Cause.DOCUMENTS_GONE: (
        "Look one of the documents up by its id. If it is not in the index, check the shards, the "
        "last ingest and the index alias; if it is, check filters, permissions and its embedding."
    ),
    Cause.DOCUMENTS_MISSED: (
        "Check how widely the search looks (ef_search, nprobe, the number of candidates), "
        "quantisation, each leg of a hybrid search, and filters."
    ),
    Cause.NEWEST_MISSING: (
        "Check that the ingest job and its queue are running, that the index accepts writes, and "
        "that the alias points at the index being written."
    ),
    Cause.SOME_REQUESTS: (
        "Send one query to each pod or replica and compare the answers. Check canaries, "
        "experiments and fallbacks on a timeout."
    ),
    Cause.QUERIES_BROKEN: (
        "Check what these queries share: a synonym, a spelling correction, a query rule, a filter, "
        "or relevant documents that were deleted."
    ),
    Cause.ONE_DOCUMENT: (
        "Check whether that document was added, pinned, boosted, deleted or renamed on purpose."
    ),
    Cause.WORSE_ORDER: "Check boosts, field weights, and whether a reranker is off or timing out.",
    Cause.DIFFERENT_RESULTS: (
        "Check the embedding model, quantisation, each leg of a hybrid search, the analyser and "
        "the query template."
    ),
    Cause.REORDERED: "Check for a change of boosts, field weights or reranker.",
    Cause.EMPTY_ANSWERS: "Check filters, the score cut-off, the analyser and the index alias.",
    Cause.SHORT_ANSWERS: (
        "Check the page size, the score cut-off, filters applied afterwards, and deleted documents "
        "that are still in the index."
    ),
    Cause.IDS_CHANGED: (
        "Check the last re-index and the retriever's `id` path. If the ids are those of chunks, "
        "map them with `document`, or judge by passage."
    ),
    Cause.CROSSED_ANSWERS: "Check cache keys, and that batched replies are matched in order.",
    Cause.CHUNKS_CHANGED: (
        "Check the splitter's chunk size and overlap. Smaller chunks need more hits to hold the "
        "same text."
    ),
    Cause.TEXT_MISSING: (
        "Check the parser and the last ingest, the fields that the search returns, and any limit "
        "on their length."
    ),
    Cause.UNJUDGED_ON_TOP: (
        "Read the new documents. If they are bad, check the last ingest, pins and boosts; "
        "if they are good, judge them."
    ),
    Cause.RELEVANT_MISSING: (
        "Look one of the missing documents up by its id. If it is not in the index, check the "
        "shards and the last ingest; if it is, the ranking misses it."
    ),
    Cause.JUDGMENTS_CHANGED: "Check the edit and the rule's threshold. The retriever may be fine.",
    Cause.UNSTABLE_QUERIES: "Check for replicas that differ, and for ties with no tie-breaker.",
    Cause.CANDIDATES_LOST: "Check that stage's last change, its index and its depth.",
    Cause.RERANKER_BURIED: "Check the reranker's last change, its timeouts and its fallback.",
    Cause.DUPLICATES: (
        "Check whether the last ingest ran twice or gave new ids, and whether it deletes the old "
        "version of a document."
    ),
    Cause.SCORES_SHIFTED: (
        "Check that queries and documents are embedded by the same model, with the same prefix, "
        "normalisation and distance, and that any reranker still runs."
    ),
    Cause.FLAGGED_HITS: (
        "Check the filter or permission that should keep these hits out, and the field that it "
        "reads."
    ),
    Cause.JUDGMENTS_AGED: (
        "Rate the new documents, and list those that have left for good under `retired`. "
        "The retriever may be fine."
    ),
    Cause.FROZEN_INDEX: (
        "Check that the ingest job and its queue are running, and that the index accepts writes."
    ),
    Cause.STALE_INDEX: (
        "Check whether the alias points at an older index, or a snapshot or replica was restored."
    ),
    Cause.UNKNOWN: "Compare when it began with your deploys, ingests and re-indexes.",
    Cause.NO_LOSS: "",
}
_RETIRE = "If a document was removed on purpose, list it under `retired`."


def advise(diagnosis: Diagnosis) -> Advice:
    check = _CHECKS[diagnosis.cause]
    were_lost = diagnosis.scored and diagnosis.cause is not Cause.NEWEST_MISSING
    if were_lost and any(doc.queries and not doc.excerpt for doc in diagnosis.gone):
        check = f"{check} {_RETIRE}"
    return Advice(check, tuple(_commands(diagnosis)))


def _commands(diagnosis: Diagnosis) -> list[Command]:
    cause, commands = diagnosis.cause, []
    if diagnosis.queries and cause is not Cause.NO_LOSS:
        options = "--query", diagnosis.queries[0].query_id, "--live"
        often = " several times" if cause in (Cause.SOME_REQUESTS, Cause.UNSTABLE_QUERIES) else ""
        which = "worst" if diagnosis.scored else "most changed"
        commands.append(Command(f"Repeat the {which} query{often}", "explain", options))
    if cause in (Cause.UNJUDGED_ON_TOP, Cause.JUDGMENTS_AGED):
        commands.append(Command("List the documents to judge", "pool"))
    if cause in (Cause.CHUNKS_CHANGED, Cause.RELEVANT_MISSING):
        commands.append(Command("See what more hits would find", "sweep"))
    if cause is Cause.JUDGMENTS_CHANGED:
        commands.append(Command("See how often the rules would have fired", "backtest"))
    return commands
