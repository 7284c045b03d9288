"""From what the user said to a retriever's section that finds the judged documents."""

from monitor.model.errors import InputError
from monitor.net.errors import RequestError
from monitor.onboarding import engines
from monitor.onboarding.prober import Prober, refusal
from monitor.onboarding.reply_paths import (
    chunk_id_column,
    jmespath,
    judged_column,
    mismatch,
    title_column,
)
from monitor.onboarding.request_shape import Found, find_request
from monitor.onboarding.target import Section


async def discover(prober: Prober, given: Section, kind: str | None, index: str | None) -> Section:
    if kind not in (None, *engines.TYPES):
        raise InputError(
            f"--type takes {', '.join(engines.TYPES)}; other retrievers are written by hand"
        )
    section = {"type": kind or await engines.recognise(prober, given)} | given
    if section["type"] != "http":
        found = await _try_engine(prober, await engines.complete(prober, section, index))
    elif index:
        raise InputError("--index is for a search engine; name the engine with --type")
    else:
        found = await find_request(prober, section)
    defaults = prober.build(found.section)
    paths = _paths(found)
    return found.section | {
        key: path
        for key, path in paths.items()
        if section["type"] == "http" or path != getattr(defaults, key)
    }


async def _try_engine(prober: Prober, section: Section) -> Found:
    prober.check(section)
    try:
        samples = await prober.sample(section)
    except RequestError as error:
        raise refusal(error) or InputError(f"the search failed: {error}") from None
    if ids := judged_column(samples, prober.judgments):
        return Found(section, samples, ids)
    raise InputError(
        prober.secrets.redact(mismatch(samples, prober.judgments) or "")
        or "no query brought any result; check --index, or give your own search with --body"
    )


def _paths(found: Found) -> Section:
    ids, samples = found.ids, found.samples
    paths: Section = {"hits": jmespath(ids.hits), "id": jmespath(ids.field)}
    if ids.pattern:
        paths["document"] = {"pattern": ids.pattern}
    elif ids.repeats:
        chunks = chunk_id_column(samples, ids) or ids
        paths |= {"id": jmespath(chunks.field), "document": jmespath(ids.field)}
    if title := title_column(samples, ids):
        paths["title"] = jmespath(title.field)
    return paths
