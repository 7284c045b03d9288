"""A monitor's `judgments` and `retired`: reading the files, and noting the live sources."""

import hashlib
from dataclasses import dataclass, field, replace

from monitor.config.env import holds_unset
from monitor.config.node import Node
from monitor.judgments.load import LoadedJudgments
from monitor.judgments.retired import read_retired, without_retired
from monitor.judgments.settings import FileSource
from monitor.live_sources import (
    AnySource,
    LiveJudgments,
    RetiredFeed,
    RetiredSql,
    RetiredUrl,
    SqlSource,
    UrlSource,
    load_present,
)
from monitor.model.ids import canonical_id
from monitor.settings import beside

_MOST_RETIRED = 100_000


@dataclass
class SourceReader:
    """Reads monitors' judgments. Files that several monitors share are loaded once."""

    _loaded: dict[str, LoadedJudgments] = field(default_factory=dict)

    def read(self, monitor: Node) -> tuple[LoadedJudgments, LiveJudgments | None] | None:
        """What the monitor's files hold, and its live sources if it has any."""
        node, (retired, feed) = monitor["judgments"], _read_retired(monitor["retired"])
        read = [_read_source(entry) for entry in node.one_or_more()]
        if node.value == []:
            node.error("`judgments` is an empty list; name at least one file")
        sources = tuple(source for source in read if source is not None)
        if not sources or len(sources) < len(read):
            return None
        files = [source for source in sources if isinstance(source, FileSource)]
        if (loaded := self._load(node, files)) is None:
            return None
        judgments = without_retired(loaded.judgments, retired)
        if feed or len(files) < len(sources):
            held = b"".join(path.read_bytes() for path in loaded.files)
            live = LiveJudgments(sources, retired, hashlib.sha256(held).hexdigest(), feed)
            return loaded._replace(judgments=judgments), live
        if (
            retired
            and any(judgments.grades.values())
            and judgments.grades == loaded.judgments.grades
        ):
            monitor["retired"].warn("none of the `retired` ids is in the judgments")
        return loaded._replace(judgments=judgments), None

    def _load(self, node: Node, files: list[FileSource]) -> LoadedJudgments | None:
        # Watched even if they cannot be read, so that fixing them reloads the config.
        node.findings.files += [path for one in files for path in (one.path, one.queries) if path]
        key = repr(files)
        if key not in self._loaded:
            with node.reporting():
                loaded = self._loaded[key] = load_present([one.source() for one in files])
                node.findings.files += loaded.files
        return self._loaded.get(key)


def _bare_url_as_mapping(node: Node) -> Node:
    is_url = isinstance(node.value, str) and node.value.startswith(("http://", "https://"))
    return replace(node, value={"url": node.value}) if is_url else node


def _read_source(node: Node) -> AnySource | None:
    node = _bare_url_as_mapping(node)
    if node["url"].given:
        return node.read(UrlSource)
    if node["sql"].given:
        return node.read(SqlSource)
    source = node.read(FileSource)
    if source and holds_unset(node.value):
        if not node.findings.strict_secrets:
            node.error("the judgments cannot be read until their environment variables are set")
        return None
    return source


def _read_retired(node: Node) -> tuple[frozenset[str], RetiredFeed | None]:
    """The ids that the config or a file lists, or else their feed."""
    node = _bare_url_as_mapping(node)
    if node["url"].given:
        return frozenset(), node.read(RetiredUrl)
    if node["sql"].given:
        return frozenset(), node.read(RetiredSql)
    return _listed_ids(node), None


def _listed_ids(node: Node) -> frozenset[str]:
    ids: list[str] = []
    if isinstance(node.value, str):
        path = beside(node.folder, node.value)
        node.findings.files.append(path)
        if not path.exists():
            node.error(f"there is no file {path}; for ids in the config, write `retired: [id]`")
            return frozenset()
        with node.reporting():
            ids = read_retired(path)
    elif isinstance(node.value, list):
        for item in node.items(_MOST_RETIRED):
            if isinstance(item.value, str):
                ids.append(item.value.strip())
            else:
                item.error("write a document's id here")
    elif node.given:
        node.error("`retired` takes a list of ids, the path of a file of them, a `url` or `sql`")
    return frozenset(map(canonical_id, ids))
