"""The drill-down to single queries, which only the database holds."""

from inspect import cleandoc

import parts
from grafana_foundation_sdk.builders import dashboard, table
from grafana_foundation_sdk.models import units
from sql import PLUGIN, Query, text_of

MONITOR, MEASURE = text_of("monitor"), text_of("measure")
MONITOR_ID = f"(SELECT id FROM monitors WHERE name = {MONITOR})"
# The variable holds a row's key, because Grafana would expand macros within a query's own text.
QUERY = (
    f"(SELECT id FROM queries WHERE monitor_id = {MONITOR_ID} AND id::text = ${{query:sqlstring}})"
)
IN_RANGE = f"runs.monitor_id = {MONITOR_ID} AND $__timeFilter(runs.started_at)"
FIRST_RUN = f"(SELECT min(id) FROM runs WHERE {IN_RANGE})"
LAST_RUN = f"(SELECT max(id) FROM runs WHERE {IN_RANGE})"
SCORES = f"query_scores WHERE monitor = {MONITOR} AND measure = {MEASURE}"
WORDS = "coalesce(nullif(queries.text, ''), queries.query_id)"
STAGE = "coalesce(nullif(series.name, ''), '(last)')"
KIND = f"split_part(regexp_replace({MEASURE}, '.*[.]', ''), '@', 1)"
# Sorting by a value times this puts the worst first.
SIGN = f"CASE WHEN {KIND} IN {parts.HIGHER_IS_BETTER} THEN 1 ELSE -1 END"

MONITORS = "SELECT name FROM monitors WHERE id IN (SELECT monitor_id FROM series) ORDER BY name"
MEASURES = (
    f"SELECT name FROM series WHERE monitor_id = {MONITOR_ID} AND kind = 'measure' ORDER BY id"
)
# Every query is an option, as Grafana resets a choice that is not among them.
QUERIES = f"""
    SELECT queries.id::text AS __value, {WORDS} AS __text
    FROM queries
    LEFT JOIN (SELECT * FROM {SCORES} AND run_id = {LAST_RUN}) AS latest USING (query_id)
    WHERE queries.monitor_id = {MONITOR_ID}
    ORDER BY latest.value * {SIGN}, queries.id
"""
MOVES = f"""
    SELECT queries.id::text AS key, {WORDS} AS query, latest.value AS score,
           latest.value - earliest.value AS change
    FROM queries
    JOIN (SELECT * FROM {SCORES} AND run_id = {LAST_RUN}) AS latest USING (query_id)
    LEFT JOIN (SELECT * FROM {SCORES} AND run_id = {FIRST_RUN}) AS earliest USING (query_id)
    WHERE queries.monitor_id = {MONITOR_ID}
"""
WORST = f"{MOVES}    ORDER BY latest.value * {SIGN}, queries.id LIMIT 100"
GAIN = f"(latest.value - earliest.value) * {SIGN}"
DROPS = f"{MOVES}    AND {GAIN} < 0 ORDER BY {GAIN}, queries.id LIMIT 100"
FAILED = f"""
    SELECT queries.id::text AS key, {WORDS} AS query, {STAGE} AS stage, outcome, reason
    FROM series
    JOIN answers ON answers.series_id = series.id
    JOIN queries ON queries.id = answers.query_key
    WHERE series.monitor_id = {MONITOR_ID} AND outcome <> 'ok'
      AND {LAST_RUN} <@ int8range(since_run, until_run)
    ORDER BY queries.id, series.id LIMIT 100
"""
TREND = f"""
    SELECT runs.started_at AS time, chosen.value AS "this query", means.value AS "all queries"
    FROM runs
    LEFT JOIN (
      SELECT * FROM {SCORES} AND $__timeFilter(started_at)
        AND query_id = (SELECT query_id FROM queries WHERE id = {QUERY})
    ) AS chosen ON chosen.run_id = runs.id
    LEFT JOIN series
      ON series.monitor_id = runs.monitor_id AND kind = 'measure' AND series.name = {MEASURE}
    LEFT JOIN means ON means.series_id = series.id AND means.run_id = runs.id
    WHERE {IN_RANGE}
    ORDER BY 1
"""
# A run's ranking is the row in force with the run's own edit, if any: see monitor/store/answers.py.
ANSWERS = f"""
    WITH versions AS (
      SELECT answers.*, {STAGE} AS stage FROM series
      JOIN answers ON answers.series_id = series.id AND answers.query_key = {QUERY}
      WHERE series.monitor_id = {MONITOR_ID}
        AND since_run <= {LAST_RUN} AND (until_run IS NULL OR until_run > {FIRST_RUN})
      ORDER BY since_run DESC LIMIT 200
    ), latest AS (
      SELECT id FROM runs WHERE {IN_RANGE} ORDER BY id DESC LIMIT 300
    ), at_runs AS (
      SELECT versions.*, since_run AS run_id FROM versions
      UNION SELECT versions.*, id FROM versions JOIN latest ON id <@ int8range(since_run, until_run)
    ), rankings AS (
      SELECT series_id, run_id, since_run, stage, outcome, reason, coalesce((
        SELECT jsonb_agg(CASE jsonb_typeof(item)
                 WHEN 'number' THEN at_runs.ids::jsonb -> item::int ELSE item END ORDER BY place)
        FROM jsonb_array_elements((edits.ids::json -> query_key::text)::jsonb)
          WITH ORDINALITY AS edit (item, place)
      )::text, replace(at_runs.ids, '","', '", "')) AS ids
      FROM at_runs LEFT JOIN answer_edits AS edits USING (series_id, run_id)
    ), changes AS (
      SELECT *, (outcome, reason, ids) IS DISTINCT FROM
        lag((outcome, reason, ids)) OVER (PARTITION BY series_id ORDER BY run_id) AS is_new
      FROM rankings
    )
    SELECT runs.started_at AS since, run_id::text AS run, stage, outcome, ids, reason
    FROM changes LEFT JOIN runs ON runs.id = run_id
    WHERE is_new ORDER BY run_id DESC, series_id LIMIT 100
"""
# Grafana reads an annotation's text as HTML.
AS_TEXT = "replace(replace({}, '&', '&amp;'), '<', '&lt;') AS text"
DEPLOYS = f"""
    SELECT deployed_at AS time, {AS_TEXT.format("'Deploy: ' || label")} FROM deploys
    WHERE coalesce(monitor, {MONITOR}) = {MONITOR} AND $__timeFilter(deployed_at)
"""
SAID = "concat_ws('. ', words ->> 'summary', words ->> 'cause')"
INCIDENTS = f"""
    SELECT DISTINCT ON (incident_id) started_at AS time, coalesce(ended_at, now()) AS timeend,
           {AS_TEXT.format(SAID)}
    FROM incidents, json_extract_path(alert::json, 'annotations') AS words
    WHERE monitor_id = {MONITOR_ID}
      AND started_at <= $__timeTo() AND coalesce(ended_at, now()) >= $__timeFrom()
    ORDER BY incident_id, started_at
"""

CHOOSE = parts.link(
    "Show this query",
    "/d/retrieval-queries?var-query=${__data.fields.key}&${datasource:queryparam}"
    "&${monitor:queryparam}&${measure:queryparam}&${__url_time_range}",
)


def build() -> dashboard.Dashboard:
    board = parts.frame("retrieval-queries", "Retrieval: queries", PLUGIN)
    for name, query in {"monitor": MONITORS, "measure": MEASURES, "query": QUERIES}.items():
        board.with_variable(parts.variable(name, cleandoc(query), PLUGIN))
    board.annotation(parts.annotation("Deploys", "purple", PLUGIN).target(Query(DEPLOYS)))
    board.annotation(parts.annotation("Incidents", "red", PLUGIN).target(Query(INCIDENTS)))
    panels = [
        _queries("Worst queries", "The 100 worst values of the last run in the range.", WORST),
        _queries("Biggest drops", "From the first run in the range to the last.", DROPS),
        parts.graph(
            "Score of the chosen query",
            "Beside the mean. A gap is a run in which the query failed or was skipped.",
            units.NoUnit,
            Query(TREND, "time_series"),
        ),
        _queries(
            "Failed queries", "Failed or partial answers of the last run in the range.", FAILED
        ),
        parts.listing(
            "Answers to the chosen query",
            "Each ranking that stood in the range, newest first; if most change in every run, "
            "those of its last 300 runs. `explain --run` takes the run.",
            units.NoUnit,
            Query(ANSWERS),
        ).span(24),
    ]
    for panel in panels:
        board.with_panel(panel)
    return board


def _queries(title: str, description: str, query: str) -> table.Panel:
    return parts.listing(title, description, units.NoUnit, Query(query)).data_links([CHOOSE])
