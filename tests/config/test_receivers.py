PAGER = '{type: webhook, url: "http://127.0.0.1:1/pager-secret"}'
CHAT = '{type: webhook, url: "http://127.0.0.1:1/chat-secret"}'


def names(folder, *receivers):
    config = folder.load(top=f"alerts: [{', '.join(receivers)}]")
    return [receiver.route.receiver for receiver in config.receivers]


def test_a_receiver_is_named_after_its_type(folder):
    named = CHAT.replace("{", "{name: chat, ")
    assert names(folder, PAGER, named) == ["webhook", "chat"]


def test_names_of_one_type_outlast_reordering_and_editing(folder):
    pager, chat = names(folder, PAGER, CHAT)
    edited = PAGER.replace("{", "{timeout: 3s, match: {severity: critical}, ")
    third = '{type: webhook, url: "http://127.0.0.1:1/third"}'
    assert pager != chat
    assert "secret" not in pager + chat
    assert names(folder, third, CHAT, edited)[1:] == [chat, pager]


def test_rotating_a_secret_url_keeps_the_name(folder, monkeypatch):
    hook = '{type: webhook, url: "${HOOK}"}'
    monkeypatch.setenv("HOOK", "http://127.0.0.1:1/old")
    before = names(folder, hook, CHAT)
    monkeypatch.setenv("HOOK", "http://127.0.0.1:1/new")
    assert names(folder, hook, CHAT) == before


def test_one_destination_may_be_listed_with_two_matches(folder):
    twice = [PAGER.replace("{", f"{{match: {{severity: {s}}}, ") for s in ("critical", "info")]
    assert len(set(names(folder, *twice))) == 2


def test_a_match_that_no_alert_can_meet_warns(folder):
    hook = PAGER.replace("{", "{match: {taem: search, monitor: hlep}, ")
    config = folder.load(top=f"labels: {{team: search}}\nalerts: [{hook}]")
    assert [warning.message for warning in config.warnings] == [
        "no alert has the label `taem`; did you mean `team`?",
        "no alert has monitor `hlep`; did you mean `help`?",
    ]
