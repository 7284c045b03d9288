"""Probes and questions from a folder of documents, through the commands."""

import json
from pathlib import Path

import pytest
import yaml

from monitor.judgments.load import load_judgments
from monitor.judgments.source import JudgmentSource
from monitor.labelling.questions import read_question
from tests.support.commands import command
from tests.support.receiver import Reply, run_receiver
from tests.support.search_apis import TOPICS, serve_api, sse

FOOTER = "Copyright of the help centre, all rights reserved, and no part may be copied or sold on."


def prose(topic):
    return (
        f"To handle a {topic}, open the {topic} page of your account and follow its steps. Each "
        f"{topic} is confirmed by mail, and the {topic} team answers within two working days."
    )


PAGES = {
    ".md": "---\ntitle: About {topic}\n---\n{prose}\n\n```\ncode that is no prose\n```\n\n{footer}",
    ".html": "<h1>About {topic}</h1><script>var x</script><p>{prose}</p><p>{footer}</p>",
    ".txt": "{prose}\r\n\r\n{footer}\r\n",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number, topic in enumerate(TOPICS):
        suffix = list(PAGES)[number % 3]
        path = Path("docs", str(number % 2), topic + suffix)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(PAGES[suffix].format(topic=topic, prose=prose(topic), footer=FOOTER))
    Path("docs/logo.png").write_bytes(b"\x89PNG\0")
    Path("docs/.draft.md").write_text(prose("secret"))


def passages_in(name):
    judgments = load_judgments([JudgmentSource(Path(name))]).judgments
    return {q.text: judgments.passages[q.id][0].text for q in judgments.queries}


@pytest.mark.parametrize("name", ["probes.csv", "probes.yaml", "probes.jsonl"])
def test_each_document_gives_its_own_prose(name):
    done = command("judgments", "from-documents", "docs", "-o", name)
    assert (done.status, ".png" in done.out + done.err) == (0, True)
    found = passages_in(name)
    assert sorted(found.values()) == sorted(map(prose, TOPICS))
    assert found[f"About {TOPICS[0]}"] == prose(TOPICS[0])


def test_one_markdown_file_is_not_read_as_a_table():
    done = command("judgments", "from-documents", f"docs/0/{TOPICS[0]}.md", "-o", "p.csv")
    assert done.status == 0
    assert prose(TOPICS[0]) in passages_in("p.csv").values()


def test_a_folder_with_no_prose_is_refused():
    Path("empty").mkdir()
    done = command("judgments", "from-documents", "empty", "-o", "p.csv")
    assert (done.status, "no paragraph" in done.err) == (2, True)


def test_init_goes_from_a_folder_and_a_stream_without_ids_to_a_breach():
    indexed = list(TOPICS)

    def chat(call):
        if "question" not in call.body:
            return 422, {}
        ranked = sorted(indexed, key=lambda topic: topic not in call.body["question"])
        sources = [{"text": prose(topic)} for topic in ranked[:3]]
        return sse({"type": "sources", "sources": sources}, {"type": "done"})

    with serve_api(chat) as server:
        assert command("init", "--documents", "docs/", "--url", server.url).status == 0
        (monitor,) = yaml.safe_load(Path("monitor.yaml").read_text())["monitors"]
        assert monitor["retriever"]["until"] == "type == 'sources'"
        checked = command("check", "monitor.yaml", "--record", "--json")
        assert "is read as" not in checked.err
        (first,) = checked.json["monitors"]
        assert first["measures"]["hit_rate@10"] == 1
        del indexed[2:]
        assert command("check", "monitor.yaml", "--record").status == 1


def asking(request):
    topic = json.loads(request.json["messages"][-1]["content"])["passage"].split()[3].strip(",")
    question = "I cannot say." if topic == TOPICS[0] else f"How do I handle a {topic}?"
    return Reply(body=json.dumps({"choices": [{"message": {"content": question}}]}))


def from_model(model):
    options = "-o", "questions.yaml", "--url", model.url, "--model", "tiny"
    return command("judgments", "from-documents", "docs", *options)


def test_a_model_writes_a_question_for_each_passage():
    with run_receiver(asking) as model:
        assert from_model(model).status == 0
    expected = {f"How do I handle a {topic}?": prose(topic) for topic in TOPICS[1:]}
    assert passages_in("questions.yaml") == expected
    assert Path("questions.yaml").read_text().count("model-labelled") == len(expected)


def test_questions_that_were_paid_for_are_kept_when_the_model_fails():
    with run_receiver(Reply(401)) as model:
        model.script(*[asking] * 3)
        done = from_model(model)
    assert (done.status, "HTTP 401" in done.err) == (3, True)
    assert len(passages_in("questions.yaml")) >= 2


@pytest.mark.parametrize(
    ("reply", "question"),
    [
        ('<think>hm?</think>\n"Question: How long is a refund?"', "How long is a refund?"),
        ("What does the passage say?", ""),
        ("One thing?\nAnother thing?", ""),
    ],
)
def test_only_one_question_that_stands_alone_is_taken(reply, question):
    assert read_question(reply) == question
