from datetime import datetime

import pytest

from tests.support.commands import command


def write_config(folder, judgments, more=""):
    path = folder / "monitor.yaml"
    path.write_text(f"""\
monitors:
  - name: help
    judgments: {judgments}
    retriever: {{type: http, url: "http://127.0.0.1:1/{{{{query}}}}"}}
{more}""")
    return path


@pytest.fixture
def golden(tmp_path):
    (tmp_path / "golden.yaml").write_text(
        "- {id: q1, query: refund, relevant: [a, b], locale: en}\n"
        "- {id: q2, query: hello, relevant: {c: 0}}\n"
    )
    return "golden.yaml"


def test_it_tells_what_was_read_and_what_is_weak(tmp_path, golden):
    done = command("validate", write_config(tmp_path, golden, "    rules: [mrr >= 0.9]"))
    rows = [line.split() for line in done.out.splitlines()]
    assert done.status == 0
    assert "2 queries, 3 judgments, 2 relevant" in done.out
    assert ["skipped", "q2", "(nothing", "relevant)"] in rows
    assert ["fields", "locale"] in rows
    assert ["precision@3", "0.6667"] in rows
    assert "advice: " in done.out


def test_it_estimates_the_growth_and_says_when_nothing_limits_it(tmp_path):
    queries = (f"- {{query: about {n}, relevant: [d{n}]}}\n" for n in range(100))
    (tmp_path / "golden.yaml").write_text("".join(queries))
    config = write_config(tmp_path, "golden.yaml")
    assert "up to about 1.7 MB a day" in command("validate", config).out
    config.write_text(config.read_text().replace("type: http", "type: http, text: snippet"))
    shown = command("validate", config).out
    assert "up to about 117 MB a day" in shown
    assert "kept for ever" in shown
    config.write_text(config.read_text() + "retention: 30d\n")
    assert "kept for 30d" in command("validate", config).out


def test_next_runs_follow_the_cron_and_its_zone(tmp_path, golden):
    path = write_config(tmp_path, golden, "    cron: 30 9 * * 1\n    timezone: Asia/Tokyo")
    runs = command("validate", path, "--json").json["monitors"][0]["next_runs"]
    assert len(set(runs)) == 3
    assert {f"{datetime.fromisoformat(run):%a %H:%M %Z}" for run in runs} == {"Mon 00:30 UTC"}


def test_an_unset_secret_warns_here_and_stops_check(tmp_path, golden):
    path = write_config(tmp_path, golden, 'alerts: [{type: slack, url: "${RM_UNSET}"}]')
    done = command("validate", path)
    assert done.status == 0
    assert done.err.startswith(f"warning: {path}:5: the environment variable RM_UNSET")
    assert command("check", path).status == 2


@pytest.mark.parametrize("name", ["validate", "check"])
def test_precision_of_nine_tenths_on_scifact_is_refused_with_its_ceiling(data, tmp_path, name):
    done = command(
        name, write_config(tmp_path, data / "scifact", "    rules: [precision@3 >= 0.9]")
    )
    assert done.status == 2
    assert "the ceiling is 0.369" in done.err
    assert "capped_precision@3 >= 0.9" in done.err
