"""Runs a dashboard's queries as Grafana would, on a real Prometheus or PostgreSQL."""

import re
import time

import psycopg
from psycopg.rows import dict_row

_RANGE_SECONDS = 300


class PrometheusView:
    """A dashboard with these variables chosen. The others take All, or their first option."""

    def __init__(self, board, prometheus, **chosen):
        self._prometheus = prometheus
        self._values = {"__range": f"{_RANGE_SECONDS}s", "__rate_interval": "4s"}
        self.options = {}
        for variable in board["templating"]["list"][1:]:
            name, query = variable["name"], self._fill(variable["query"])
            selector, label = re.fullmatch(r"label_values\((.*), (\w+)\)", query).groups()
            self.options[name] = prometheus.api(f"label/{label}/values", **{"match[]": selector})
            value = variable.get("allValue") or chosen.get(name) or self.options[name][0]
            self._values[name] = value.replace("\\", "\\\\").replace('"', '\\"')
        self.panels = {p["title"]: [self._run(t) for t in p["targets"]] for p in board["panels"]}
        self.marks = {
            one["name"]: self._run(one | {"instant": False}) for one in board["annotations"]["list"]
        }

    def _fill(self, text):
        return re.sub(r"\$(\w+)", lambda found: self._values[found[1]], text)

    def _run(self, target):
        """Each series's latest value, by its label values in the order of their names."""
        query, now = self._fill(target["expr"]), time.time()
        if target["instant"]:
            found = self._prometheus.query(query)
        else:
            span = {"start": now - _RANGE_SECONDS, "end": now, "step": 1}
            found = self._prometheus.api("query_range", query=query, **span)["result"]
        return {
            tuple(value for _, value in sorted(series["metric"].items())): float(
                (series.get("value") or series["values"][-1])[1]
            )
            for series in found
        }


class PostgresView:
    """The same for SQL. Options are chosen by their text."""

    def __init__(self, board, url, **chosen):
        self._values = {}
        self.options = {}
        with psycopg.connect(url, row_factory=dict_row) as self._connection:
            for variable in board["templating"]["list"][1:]:
                name = variable["name"]
                rows = [list(row.values()) for row in self._run(variable["query"])]
                options = self.options[name] = {row[-1]: row[0] for row in rows}
                self._values[name] = options.get(chosen.get(name) or next(iter(options), ""), "")
            self.panels = {
                panel["title"]: self._run(panel["targets"][0]["rawSql"])
                for panel in board["panels"]
            }
            self.marks = {
                one["name"]: self._run(one["target"]["rawSql"])
                for one in board["annotations"]["list"]
            }

    def _run(self, statement):
        # Variables are filled in by the browser, and macros afterwards by the server.
        statement = re.sub(r"\$\{(\w+):sqlstring\}", self._quoted, statement)
        start = f"now() - interval '{_RANGE_SECONDS}s'"
        statement = re.sub(r"\$__timeFilter\((.*?)\)", rf"\1 BETWEEN {start} AND now()", statement)
        statement = statement.replace("$__timeFrom()", start).replace("$__timeTo()", "now()")
        return self._connection.execute(statement).fetchall()

    def _quoted(self, found):
        return "'" + self._values[found[1]].replace("'", "''").replace('"', '\\"') + "'"
