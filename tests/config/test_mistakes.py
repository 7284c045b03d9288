"""Each mistake gives one problem, with its line and its mend."""

import pytest

URL = "'http://h/{{query}}'"
IN_A_MONITOR = {
    "evry: 5m": "5: unknown key `evry`; did you mean `every`?",
    "every: 5": "5: `every`: write a duration with its unit",
    "every: 10ms": "5: `every` must be at least 100ms",
    "every: 5m\ncron: '@daily'": "6: give either `every` or `cron`, not both",
    "cron: 0 0 30 2 *": (
        "5: `cron`: its day-of-month is out of range or never comes; correct that field"
    ),
    "cron: 0 0 0 * * *": "5: `cron`: write five fields (minute, hour, day, month, weekday)",
    "cron: 61 * * * *": "5: `cron`: its minute is out of range or never comes; correct that field",
    "cron: '@reboot'": "5: `cron`: write five fields (minute, hour, day, month, weekday)",
    "cron: '@daily'\ntimezone: Europe/Berln": (
        "6: `timezone`: no time zone has this name; did you mean Europe/Berlin?"
    ),
    "timezone: UTC": "5: `timezone` applies only to `cron`; remove it, or use `cron`",
    "depth: 0": "5: `depth` must be at least 1",
    "depth: ten": "5: `depth` must be a whole number",
    "depth: 20000": "5: `depth` must be at most 10000",
    "max_failed: 5": "5: `max_failed` must be at most 1; write a percentage with its % sign",
    "fire_after: 0": "5: `fire_after` must be at least 1",
    "colour: red": "5: unknown key `colour`; choose from",
    "measures: [precison@3]": "5: ... did you mean precision@3?",
    "measures: []": "5: `measures` is empty; name one, or remove the key for the defaults",
    "measures: [recall@50000]": "5: recall@50000 is too deep; the limit is 10,000 results",
    "measures: [first.recall@5]": (
        "5: this monitor has no stage named `first`; it has one retriever, so drop the prefix"
    ),
    "measures: {mrr: 1}": (
        "5: `measures` must be text; put it in quotes if it starts with { or holds a colon"
    ),
    "rules: mrr >= 0.5": "5: `rules` must be a list; start each item with a dash",
    "rules: [mrr >= 90]": "5: ... did you mean 90%?",
    "rules: [{name: a}]": "5: `expect` is missing; add it",
    "rules: [{expcet: mrr > 0}]": "5: unknown key `expcet`; did you mean `expect`?",
    "rules: [[mrr > 0]]": (
        "5: write a rule such as `precision@3 >= 0.9`, or a mapping with `expect`"
    ),
    "rules:\n  -": "6: write a rule such as `precision@3 >= 0.9`, or a mapping with `expect`",
    "rules: [{expect: mrr > 0, severity: high}]": (
        "5: `severity` must be 'critical', 'error', 'warning' or 'info'"
    ),
    "rules: [mrr > 0.1, mrr > 0.2]": (
        "5: the critical rule at monitor.yaml:5 is also named `mrr@10`; give one of them another"
    ),
    "rules: [{expect: mrr > 0, by: locale}]": "5: ... 'locale'",
    "rules: [{expect: mrr > 0, where: {template: sales}}]": "5: ... 'account', 'billing'",
    "rules: [{expect: mrr > 0, window: 7d}]": (
        "5: `window` is the period of an objective; add `objective: 99%`"
    ),
    "rules: [{expect: mrr > 0, objective: 99}]": (
        "5: `objective` must be at most 1; write a percentage with its % sign"
    ),
    "rules: [{expect: mrr > 0, objective: 100%}]": "5: `objective` must lie between 0% and 100%",
    "rule_files: [serach]": "5: no file or pack is named `serach`; did you mean `search`?",
    "labels: {severity: high}": (
        "5: `severity`: every alert has this label already; give yours another name"
    ),
    "labels: {my-team: a}": (
        "5: `my-team`: a label's name takes letters, digits and _, and cannot start with a digit"
    ),
    "labels: {team: }": "5: `team` must be text; give it a value or remove it",
    "labels: [a]": "5: `labels` must be a mapping of `key: value` lines",
    "runbook: wiki/page": "5: `runbook`: write a link that starts with http:// or https://",
    "name: again": "5: ... repeated",
    "stages: {a: {type: http, url: URL}}": (
        "5: give either `retriever` or `stages`; make the retriever the last stage"
    ),
    "deadline: ${5m}": "5: write a variable as ${NAME} or ${NAME:-default}, and a plain ${ as $${",
}
IN_A_RETRIEVER = {
    None: "2: add a `retriever`, or `stages` for a pipeline of several",
    "retreiver: {type: http}": "4: unknown key `retreiver`; did you mean `retriever`?",
    "retriever: http://h/search": "4: write a mapping here, with `type` set to one of",
    "retriever: {url: 'http://h'}": "4: add a `type`, one of",
    "retriever: {type: htpp}": "4: unknown type `htpp`; did you mean `http`?",
    "retriever: {type: http}": "4: `url` is missing; add it",
    "retriever: {type: http, ulr: 'http://h'}": "4: unknown key `ulr`; did you mean `url`?",
    "retriever: {type: http, url: h}": "4: ... `url`: write a URL",
    "retriever: {type: http, url: 'http://h'}": "4: ... {{query}}",
    "retriever: {type: http, url: 'http://h/{{fields.lang}}'}": "4: ... {{fields.lang}}",
    "retriever: {type: http, url: URL, tls: {verfy: no}}": (
        "4: unknown key `verfy`; did you mean `verify`?"
    ),
    "retriever: {type: http, url: URL, tls: {verify: maybe}}": (
        "4: `verify` must be true or false"
    ),
    "retriever: {type: http, url: URL, dept: 5}": ("4: unknown key `dept`; did you mean `depth`?"),
    "retriever: {type: http, url: URL, max_reply: lots}": (
        "4: `max_reply` must be a size such as 64MiB"
    ),
    "retriever: {type: http, url: URL, headers: [a]}": (
        "4: `headers` must be a mapping of `key: value` lines"
    ),
    "retriever: {type: http, url: URL, auth: {username: a, password:hunter2}}": (
        "4: put a space after the colon of `password:`"
    ),
    "retriever: {type: http, url: 'http://h', params: {q: {{query}}}}": (
        "4: ... put quotes around a placeholder"
    ),
    "stages: [{type: http}]": "4: `stages` must map 1 to 20 names to retrievers, as `name: {...}`",
    "stages: {a: {from: b}}": "4: `from` names an earlier stage, and none comes before this one",
    "stages: {first: {type: http, url: URL}, b: {from: frist}}": (
        "4: `from` names no earlier stage; did you mean `first`?"
    ),
    "stages: {a.b: {type: http, url: URL}}": (
        "4: a stage's name starts with a letter, and takes up to 50 letters, digits, - and _"
    ),
    "stages: {first: {type: http, url: URL}, b: {from: first}}\nrules: [frist.mrr > 0]": (
        "5: this monitor has no stage named `frist`; did you mean `first`?"
    ),
}
AT_THE_TOP = {
    "alert: []": "5: unknown key `alert`; did you mean `alerts`?",
    "database: mysql://h/d": (
        "5: `database` must be sqlite:///monitor.db or postgresql://user:password@host/name"
    ),
    "database: sqlite://m.db": (
        "5: `database`: write three slashes before the file: sqlite:///monitor.db"
    ),
    "database: 'sqlite:///:memory:'": (
        "5: `database`: SQLite takes a file and no options: sqlite:///monitor.db"
    ),
    "database: postgres://h:port/d": (
        "5: `database`: the port must be a number, as in postgresql://host:5432/name"
    ),
    "listen: http://h:80": "5: `listen`: write host:port",
    "listen: h:70000": "5: `listen`: write host:port",
    "external_url: monitor.example": (
        "5: `external_url`: write a link that starts with http:// or https://"
    ),
    "password: ''": "5: `password` must not be empty",
    "retention: 30": "5: `retention`: write a duration with its unit",
    "heartbeat: ping": "5: ... `heartbeat`: write a URL",
    "alerts: {type: slack}": "5: `alerts` must be a list; start each item with a dash",
    "alerts: [slack]": "5: write a mapping here, with `type` set to one of",
    "alerts: [{type: email}]": "5: unknown type `email`; choose from",
    "alerts: [{type: alertmanager, url: 'http://h'}]": "5: unknown key `url`; did you mean `urls`?",
    "alerts: [{type: slack, url: 'http://h', match: {severity: critcal}}]": (
        "5: no alert has severity `critcal`; did you mean `critical`?"
    ),
    "alerts: [{type: slack, url: http://h, name: a}, {type: slack, url: http://i, name: a}]": (
        "5: two receivers are named `a`; give each its own `name`"
    ),
    "maintenance: [{cron: '@daily'}]": (
        "5: a window takes either `start` and `end`, or `cron` and `duration`"
    ),
    "maintenance: [{start: 2030-01-02, end: 2030-01-01}]": "5: `end` must come after `start`",
    "maintenance: [{start: tomorrow, end: 2030-01-01}]": (
        "5: `start`: write a date and time such as 2030-01-31 22:00"
    ),
    "maintenance: [{cron: '@daily', duration: 1h, monitors: [hlep]}]": (
        "5: no monitor is named `hlep`; did you mean `help`?"
    ),
    "maintenance: [{cron: '@daily', duration: 1h, monitors: []}]": (
        "5: `monitors` is empty; name some, or remove the key to cover them all"
    ),
}


def assert_one_problem(folder, expected):
    """`expected` is a line and the start of its message, or after `...` any part of it."""
    (problem,) = folder.problems()
    start, _, part = expected.partition("... ")
    assert problem.startswith(f"monitor.yaml:{start}")
    assert part in problem


@pytest.mark.parametrize("lines", IN_A_MONITOR)
def test_a_mistake_in_a_monitor(folder, lines):
    folder.compose(lines.replace("URL", URL))
    assert_one_problem(folder, IN_A_MONITOR[lines])


@pytest.mark.parametrize("lines", IN_A_RETRIEVER)
def test_a_mistake_in_a_retriever(folder, lines):
    folder.compose(retriever=lines and lines.replace("URL", URL))
    assert_one_problem(folder, IN_A_RETRIEVER[lines])


@pytest.mark.parametrize("lines", AT_THE_TOP)
def test_a_mistake_at_the_top(folder, lines):
    folder.compose(top=lines)
    assert_one_problem(folder, AT_THE_TOP[lines])
