"""Fills the templates. A page is one document: its style, script and charts are inside it."""

import hashlib
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from urllib.parse import parse_qsl, quote, urlencode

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
from monitor.web.names import measure_name, rule_name
from monitor.web.next_steps import LONGEST_REASON
from monitor.web.periods import RANGES
from monitor.web.summary import NO_RELEVANCE, ORIGIN_NOTES

# A longer id travels as its hash, since servers and proxies limit the length of an address.
_LONGEST_ID = 200
# The parameters that choose what a run's page shows, and what a monitor's does.
_RUN_FILTERS = ("measure", "by", "group", "q", "sort", "limit")
FILTERS = ("range", "from", "to", *_RUN_FILTERS)
_TEMPLATES = Path(__file__).with_name("templates")
_STYLES = ("base.css", "parts.css", "charts.css", "rate.css")
_SCRIPTS = ("page.js", "rate.js")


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

    def run_now(self, name: str, **parameters: object) -> str:
        return self._to(f"/monitors/{quote(name, safe='')}/run", parameters)

    def rate(self, name: str, **parameters: object) -> str:
        return self._to(f"/monitors/{quote(name, safe='')}/rate", parameters)

    def api(self, *parts: str) -> str:
        return self._to("/".join(["/api", *(quote(part, safe="") for part in parts)]), {})

    def run(self, run_id: int | str, **parameters: object) -> str:
        return self._to(f"/runs/{run_id}", parameters)

    def incident(self, incident_id: str, **parameters: object) -> str:
        return self._to(f"/incidents/{incident_id}", parameters)

    def query(self, monitor: str, query_id: str, **parameters: object) -> str:
        name = {"id": query_id} if len(query_id) <= _LONGEST_ID else {"key": short_hash(query_id)}
        return self._to("/query", {"monitor": monitor, **name, **parameters})

    def _to(self, path: str, parameters: dict[str, object]) -> str:
        given = {name: value for name, value in parameters.items() if value is not None}
        return f"{self.prefix}{path}{'?' if given else ''}{urlencode(given, safe='@:')}"


def render(template: str, context: RequestContext, view: object) -> bytes:
    links = Links(path_prefix(context.config.external_url))
    return _fill(template, view=view, now=context.now, params=context.params, links=links).encode()


def render_file(template: str, now: datetime, view: object) -> str:
    """A page that needs no daemon, and so has no links."""
    return _fill(template, view=view, now=now, params={}, links=None)


@cache
def content_policy(images: bool = False) -> str:
    """Only our own style sheet and script, and no request to another site but for `images`."""
    return (
        f"default-src 'none'; style-src {_hashed(_style())}; script-src {_hashed(_script())}; "
        f"img-src data:{' http: https:' if images else ''}; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'"
    )


def only(params: Mapping[str, str], *names: str) -> dict[str, str]:
    return {name: params[name] for name in names if params.get(name)}


def _hashed(source: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _fill(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def _split_address(address: str) -> tuple[str, list[tuple[str, str]]]:
    path, _, parameters = address.partition("?")
    return path, parse_qsl(parameters)


def _code_spans(text: str) -> Markup:
    """Shows what is between backticks as code."""
    parts = enumerate(text.split("`"))
    return Markup().join(Markup("<code>%s</code>") % part if at % 2 else part for at, part in parts)


def _group_parameter(name: str) -> str:
    return name if len(name) <= _LONGEST_ID else short_hash(name)


@cache
def _script() -> str:
    return "".join((_TEMPLATES / name).read_text("utf-8") for name in _SCRIPTS)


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
    shown = (
        figures.figure,
        figures.limit,
        figures.change,
        figures.percent,
        figures.moment,
        figures.as_parameter,
        figures.round_figure,
    )
    environment.filters |= {each.__name__: each for each in shown}
    environment.filters |= {"lasting": figures.length, "counted": counted, "edits": describe_edits}
    environment.filters["code_spans"] = _code_spans
    environment.policies["json.dumps_kwargs"] = {"default": asdict}
    environment.globals |= {
        "style": Markup(_style()),
        "policy": content_policy(),
        "content_policy": content_policy,
        "chart_of": Chart.of,
        "curve": curve,
        "ranges": {length: name for name, length in RANGES.items()},
        "units": Unit,
        "unit_of": figures.unit_of,
        "partial": partial,
        "only": only,
        "filters": FILTERS,
        "run_filters": _RUN_FILTERS,
        "measure_name": measure_name,
        "rule_name": rule_name,
        "split_address": _split_address,
        "longest_reason": LONGEST_REASON,
        "origin_notes": (*ORIGIN_NOTES.values(), NO_RELEVANCE),
        "script": Markup(_script()),
        "measured_in": figures.measured_in,
        "group_parameter": _group_parameter,
    }
    return environment
