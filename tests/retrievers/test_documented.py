"""The examples in docs/retrievers.md, read as a config is."""

import re

import pytest

from monitor.files.yaml_file import load_yaml
from monitor.model.run import Answer, Outcome
from monitor.retrievers.kinds import RETRIEVERS
from tests.support.processes import PROJECT
from tests.support.retrieving import answer, retriever, serving, unjudged

PAGE = (PROJECT / "docs" / "retrievers.md").read_text()
EXAMPLES = re.findall(r"```yaml\n((?:retriever|typesense):.*?)```", PAGE, re.S)


@pytest.fixture
def load(tmp_path):
    def read(text):
        (tmp_path / "example.yaml").write_text(text)
        return load_yaml(tmp_path / "example.yaml").data

    return read


def test_every_type_is_documented():
    assert [name for name in RETRIEVERS if f"`{name}`" not in PAGE] == []


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda text: text.split()[2])
def test_every_example_is_valid(example, load, tmp_path):
    (tmp_path / "search.py").touch()
    for settings in load(example).values():
        assert retriever(settings["type"], beside=tmp_path, **settings).check(unjudged("q")) == []


@pytest.mark.parametrize(
    ("name", "reply", "trouble"),
    [
        ("typesense", {"hits": [{"document": {"id": "a"}}]}, {"search_cutoff": True}),
        (
            "weaviate",
            {"data": {"Get": {"Article": [{"slug": "a"}]}}},
            {"errors": [{"message": "x"}]},
        ),
        ("algolia", {"hits": [{"objectID": "a"}]}, {"exhaustive": {"typo": False}}),
        ("azure", {"value": [{"id": "a"}]}, {"@search.semanticPartialResponseReason": "transient"}),
    ],
)
async def test_a_recipe_reads_its_services_reply(name, reply, trouble, load):
    (recipes,) = (text for text in EXAMPLES if text.startswith("typesense"))
    async with serving(reply, reply | trouble) as service:
        settings = retriever(**load(recipes)[name] | {"url": service.url})
        assert await answer(settings) == Answer(("a",))
        expected = Outcome.FAILED if "errors" in trouble else Outcome.PARTIAL
        assert (await answer(settings)).outcome is expected
