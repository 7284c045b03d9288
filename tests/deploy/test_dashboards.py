"""The dashboards' form: Grafana's schema, and the rules of its dashboard-linter, restated."""

import json
import re
from itertools import combinations

import jsonschema
import pytest
from grafana_foundation_sdk.models import units

from tests.support.deploy import DASHBOARDS, DEPLOY, assert_regenerates, read_yaml

UNITS = {value for name, value in vars(units).items() if name[0].isupper()}
each_dashboard = pytest.mark.parametrize("board", DASHBOARDS.values(), ids=DASHBOARDS)
each_on_prometheus = pytest.mark.parametrize("name", ["overview", "monitor"])


def variables(board):
    return {variable["name"]: variable for variable in board["templating"]["list"]}


def targets(board):
    return [target for panel in board["panels"] for target in panel["targets"]]


def test_the_committed_json_is_what_the_generator_writes(tmp_path):
    grafana = DEPLOY / "grafana"
    assert_regenerates(grafana / "generate.py", grafana / "dashboards", "*.json", tmp_path)


@each_dashboard
def test_it_fits_grafanas_schema(board, data):
    schema = json.loads((data / "grafana" / "dashboard.jsonschema.json").read_text())
    # Grafana allows any value in these two, which this export of its schema calls an object.
    schema["definitions"]["DynamicConfigValue"]["properties"]["value"] = {}
    schema["definitions"]["MatcherConfig"]["properties"]["options"] = {}
    validator = jsonschema.Draft7Validator(schema)
    validator.validate(board)
    assert not validator.is_valid({**board, "no_such_key": 1})


@each_dashboard
def test_it_can_be_provisioned_and_not_edited(board):
    assert len(board["uid"]) <= 40
    assert not board.keys() & {"id", "__inputs"}
    assert board["editable"] is False


@each_dashboard
def test_everything_reads_the_chosen_data_source(board):
    source, *others = variables(board).values()
    assert (source["name"], source["type"], source["label"]) == (
        "datasource",
        "datasource",
        "Data source",
    )
    assert source["current"] == {"text": "default", "value": "default"}
    for part in (*others, *board["panels"], *targets(board), *board["annotations"]["list"]):
        assert part["datasource"] == {"type": source["query"], "uid": "${datasource}"}
    provisioned = read_yaml("grafana/provisioning/datasources/retrieval-monitor.yaml")
    assert source["query"] in {entry["type"] for entry in provisioned["datasources"]}


@each_dashboard
def test_query_variables_follow_the_time_range(board):
    assert {v["refresh"] for v in variables(board).values() if v["type"] == "query"} == {2}


@each_dashboard
def test_each_panel_is_complete(board):
    assert len({panel["id"] for panel in board["panels"]}) == len(board["panels"])
    for panel in board["panels"]:
        assert panel["type"] in {"stat", "state-timeline", "table", "timeseries"}
        assert panel["title"]
        assert panel["description"]
        assert panel["fieldConfig"]["defaults"]["unit"] in UNITS
        assert 0 < len({target["refId"] for target in panel["targets"]}) == len(panel["targets"])


@each_dashboard
def test_panels_fit_the_grid_without_overlap(board):
    def cells(x, y, w, h):
        assert x + w <= 24
        return {(across, down) for across in range(x, x + w) for down in range(y, y + h)}

    areas = [cells(**panel["gridPos"]) for panel in board["panels"]]
    assert not any(one & other for one, other in combinations(areas, 2))


@each_dashboard
def test_links_lead_to_shipped_dashboards(board):
    linked = set(re.findall(r'"/d/([\w-]+)', json.dumps(board)))
    assert linked
    assert linked <= {other["uid"] for other in DASHBOARDS.values()}


@each_on_prometheus
def test_every_selector_matches_on_job_and_instance(name):
    for label in ("job", "instance"):
        variable = variables(DASHBOARDS[name])[label]
        assert (variable["multi"], variable["allValue"]) == (True, ".+")
        assert variable["label"] == label.capitalize()
    for target in targets(DASHBOARDS[name]):
        matchers = re.findall(r"retrieval_\w+(\{.*?\})?", target["expr"])
        assert matchers
        assert all(m.startswith('{job=~"$job", instance=~"$instance"') for m in matchers)


@each_on_prometheus
def test_counters_are_read_only_as_an_increase_over_a_long_time(name):
    for target in targets(DASHBOARDS[name]):
        increases = re.findall(r"increase\(\w+_total\{.*?\}\[(?:\$__range|1h)\]\)", target["expr"])
        assert len(increases) == target["expr"].count("_total")


@each_on_prometheus
def test_panels_of_the_present_never_show_an_old_value(name):
    for panel in DASHBOARDS[name]["panels"]:
        present = panel["type"] in ("stat", "table")
        assert {target["instant"] for target in panel["targets"]} == {present}


def test_variables_enter_sql_only_as_quoted_text():
    board = DASHBOARDS["queries"]
    statements = [t["rawSql"] for t in targets(board)]
    statements += [one["target"]["rawSql"] for one in board["annotations"]["list"]]
    statements += [variable["query"] for variable in variables(board).values()]
    references = set(re.findall(r".?\$[\w{:}]+", "\n".join(statements)))
    assert {reference[1:] for reference in references} == {
        "${monitor:sqlstring}",
        "${measure:sqlstring}",
        "${query:sqlstring}",
        "$__timeFilter",
        "$__timeFrom",
        "$__timeTo",
    }
    assert not any(reference.startswith("'") for reference in references)


@pytest.mark.parametrize("name", DASHBOARDS)
def test_a_dashboards_links_are_on_its_top_bar(name):
    assert {link.get("placement") for link in DASHBOARDS[name]["links"]} == {None}


@each_dashboard
def test_no_table_applies_its_unit_to_text(board):
    as_text = {
        "matcher": {"id": "byType", "options": "string"},
        "properties": [{"id": "unit", "value": "string"}],
    }
    for panel in board["panels"]:
        assert panel["type"] != "table" or panel["fieldConfig"]["overrides"] == [as_text]
