import json
import re

import pytest
import yaml
from jsonschema import Draft202012Validator

from monitor.config.load import load_config
from monitor.config.sections import ConfigFile, MonitorSection, RuleSection, WindowSection
from tests.support.commands import command
from tests.support.processes import PROJECT

DOCS = PROJECT / "docs"
PAGE = (DOCS / "configuration.md").read_text()
MONITOR = """\
monitors:
  - name: help-search
    judgments: judgments.yaml
    retriever: {type: http, url: "http://127.0.0.1:1/{{query}}"}
"""


def examples(text):
    """A page's YAML blocks that start at the config's top level, each made a whole config."""
    blocks = re.findall(r"^```yaml\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    top_level = re.compile(rf"^({'|'.join(ConfigFile.model_fields)}):", re.MULTILINE)
    return [b if "monitors:\n" in b else MONITOR + b for b in blocks if top_level.search(b)]


@pytest.fixture(scope="module")
def editor():
    schema = command("schema").json
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def test_the_published_schema_is_current(editor):
    published = json.loads((DOCS / "config.schema.json").read_text())
    assert published == editor.schema, "run: retrieval-monitor schema > docs/config.schema.json"


def test_an_editor_accepts_the_examples_in_the_docs(editor):
    found = [example for page in DOCS.glob("*.md") for example in examples(page.read_text())]
    assert len(found) >= 4
    for example in found:
        editor.validate(yaml.safe_load(example))


@pytest.mark.parametrize("example", examples(PAGE))
def test_the_examples_on_the_config_page_load(folder, example):
    folder.write("judgments.csv", "query,docid,rating\nrefund,a,1\n")
    folder.write("golden.yaml", "- {query: refund, relevant: [a]}")
    folder.write("teams/shop.yaml", "labels: {team: shop}")
    assert load_config(folder.write("example.yaml", example), strict_secrets=False).monitors


def test_the_config_page_names_every_key():
    sections = ConfigFile, MonitorSection, RuleSection, WindowSection
    assert [key for s in sections for key in s.model_fields if f"`{key}`" not in PAGE] == []


@pytest.mark.parametrize(
    ("lines", "valid"),
    [
        ("    depth: ${DEPTH}", True),
        ("    labels: {tier: 1, paged: true}", True),
        ("    rules: [{expect: mrr > 0, where: {validated: true, year: [2030]}}]", True),
        ("    evry: 5m", False),
        ("    depth: ten", False),
        ("    rules: [{name: a}]", False),
        ("alerts: [{type: slack}]", False),
        ("alerts: [{url: 'http://127.0.0.1:1'}]", False),
        ("alerts: [{type: slack, url: 'http://127.0.0.1:1', remind: 1h}]", True),
    ],
)
def test_an_editor_agrees_with_the_loader(editor, lines, valid):
    assert editor.is_valid(yaml.safe_load(MONITOR + lines)) is valid
