"""Fills the templates. A page is one document: its style and charts are inside it."""

import hashlib
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from urllib.parse import quote, urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from yarl import URL

from monitor.diagnosis.details import describe_edits
from monitor.model.alert import short_hash
from monitor.text import counted
from monitor.web import figures
from monitor.web.charts import Chart, curve
from monitor.web.context import RequestContext
from monitor.web.figures import Unit
from monitor.web.trends import RANGES

# A longer id travels as its hash, since servers and proxies limit the length of an address.
_LONGEST_ID = 200
_TEMPLATES = Path(__file__).with_name("templates")
_STYLES = ("base.css", "parts.css", "charts.css")


def path_prefix(external_url: str | None) -> str:
    return URL(external_url or "").raw_path.rstrip("/")


@dataclass(frozen=True)
class Links:
    """The pages' addresses, under the path of `external_url`. A parameter of None is left out."""

    prefix: str = ""

    def overview(self, **parameters: object) -> str:
        return self._to("/", parameters)

    def monitor(self, name: str, **parameters: object) -> str:
        return self._to(f"/monitors/{quote(name, safe='')}", parameters)

    def run(self, name: str) -> str:
        return f"{self.monitor(name)}/run"

    def incident(self, incident_id: str, **parameters: object) -> str:
        return self._to(f"/incidents/{incident_id}", parameters)

    def query(self, monitor: str, query_id: str, **parameters: object) -> str:
        name = {"id": query_id} if len(query_id) <= _LONGEST_ID else {"key": short_hash(query_id)}
        return self._to("/query", {"monitor": monitor, **name, **parameters})

    def _to(self, path: str, parameters: dict[str, object]) -> str:
        given = {name: value for name, value in parameters.items() if value is not None}
        return f"{self.prefix}{path}{'?' if given else ''}{urlencode(given, safe='@')}"


def render(template: str, context: RequestContext, view: object) -> bytes:
    links = Links(path_prefix(context.config.external_url))
    return _fill(template, view=view, now=context.now, params=context.params, links=links).encode()


def render_file(template: str, now: datetime, view: object) -> str:
    """A page that needs no daemon, and so has no links."""
    return _fill(template, view=view, now=now, params={}, links=None)


@cache
def content_policy() -> str:
    """No script and no request of any kind; only our own style sheet."""
    digest = b64encode(hashlib.sha256(_style().encode()).digest()).decode()
    return (
        f"default-src 'none'; style-src 'sha256-{digest}'; img-src data:; "
        "form-action 'self'; base-uri 'none'"
    )


def _fill(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def _only(params: Mapping[str, str], *names: str) -> dict[str, str]:
    return {name: params[name] for name in names if params.get(name)}


@cache
def _style() -> str:
    return "".join((_TEMPLATES / name).read_text("utf-8") for name in _STYLES)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    shown = (figures.figure, figures.limit, figures.change, figures.percent, figures.moment)
    environment.filters |= {each.__name__: each for each in shown}
    environment.filters |= {"lasting": figures.length, "counted": counted, "edits": describe_edits}
    environment.globals |= {
        "style": Markup(_style()),
        "policy": content_policy(),
        "chart_of": Chart.of,
        "curve": curve,
        "ranges": {length: name for name, length in RANGES.items()},
        "units": Unit,
        "unit_of": figures.unit_of,
        "partial": partial,
        "only": _only,
    }
    return environment
