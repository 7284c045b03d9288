"""Filling the templates. A page is one document: its style and charts are inside it."""

import hashlib
from base64 import b64encode
from collections.abc import Mapping
from datetime import datetime
from functools import cache, partial
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from monitor.config.models import Config
from monitor.diagnosis.details import describe_edits
from monitor.model.run import RunResult
from monitor.text import counted
from monitor.web.drawing import figures
from monitor.web.drawing.charts import Chart, curve
from monitor.web.links import Links, path_prefix
from monitor.web.views.checked import checked
from monitor.web.views.standing import Unit
from monitor.web.views.trends import RANGES
from monitor.web.views.visit import Visit

_TEMPLATES = Path(__file__).parents[1] / "templates"
_STYLES = ("base.css", "parts.css", "charts.css")


def render(template: str, visit: Visit, view: object) -> bytes:
    links = Links(path_prefix(visit.config.external_url))
    return _fill(template, view=view, now=visit.now, asked=visit.asked, links=links).encode()


def check_report(config: Config, results: Mapping[str, RunResult], now: datetime) -> str:
    """A file that needs no daemon, and so has no links."""
    view = [checked(Visit(config, now), config.one(n), result) for n, result in results.items()]
    return _fill("report.html", view=view, now=now, asked={}, links=None)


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


def _only(asked: Mapping[str, str], *names: str) -> dict[str, str]:
    return {name: asked[name] for name in names if asked.get(name)}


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
        "partial": partial,
        "only": _only,
    }
    return environment
