import pytest
from pydantic import ValidationError

from monitor.model.answer import Outcome
from monitor.model.judgments import Query
from tests.support.retrieving import answers, plain, retriever, serving, status, unjudged


def of(tenant):
    return Query(f"for {tenant}", "refunds", {"tenant": tenant} if tenant else {})


@pytest.fixture
def auth(tmp_path):
    (tmp_path / "acme.txt").write_text("acme-secret\n")
    each = {
        "acme": {"token_file": str(tmp_path / "acme.txt")},
        "globex": {"token": "globex-secret"},
        "lost": {"token_file": str(tmp_path / "lost.txt")},
    }
    return {"by": "tenant", "each": each}


async def test_each_query_goes_with_its_own_credentials_or_not_at_all(auth, tmp_path, monkeypatch):
    monkeypatch.setenv("OTHER", "other-secret")
    strangers = ["lost", "", "ACME", "${OTHER}", str(tmp_path / "acme.txt"), ("acme", "globex")]
    async with serving(lambda seen: [seen.headers["Authorization"]]) as service:
        queries = map(of, [*strangers, "acme", "globex"])
        found = await answers(plain(service.url, auth=auth, retries=0), list(queries))
    assert len(service.seen) == 2
    assert found.pop("for acme").ids == ("Bearer acme-secret",)
    assert found.pop("for globex").ids == ("Bearer globex-secret",)
    assert {one.outcome for one in found.values()} == {Outcome.FAILED}
    assert found["for ACME"].reason == "the query has the tenant 'ACME', which `auth.each` lacks"


async def test_a_batch_holds_one_tenant(auth):
    def reply(seen):
        hits = {"hits": [{"_id": seen.headers["Authorization"]}]}
        return {"responses": [{"hits": hits, "took": 1}]}

    async with serving(reply) as service:
        body = {"query": {"match": {"text": "{{query}}"}}}
        settings = retriever("opensearch", url=service.url, index="kb", body=body, auth=auth)
        found = await answers(settings, [of("acme"), of("globex")])
    assert [one.ids for one in found.values()] == [
        ("Bearer acme-secret",),
        ("Bearer globex-secret",),
    ]


@pytest.mark.parametrize("code", [200, 403])
async def test_an_echoed_token_is_removed_however_many_tenants_there_are(code):
    each = {f"t{n}": {"token": f"secret-of-{'x' * n}-end"} for n in range(40)}

    def echo(seen):
        return status(code, f'{{"error": "bad {seen.headers["Authorization"]}"}}')(seen)

    async with serving(echo) as service:
        settings = plain(service.url, auth={"by": "tenant", "each": each}, concurrency=40)
        found = await answers(settings, list(map(of, each)))
    assert all("***" in one.reason and "secret-of" not in one.reason for one in found.values())
    assert "secret-of" not in repr(settings)


def test_a_query_without_credentials_shows_before_any_request(auth):
    settings = plain("http://127.0.0.1:9", auth=auth)
    assert settings.check(unjudged(of("acme"))) == []
    assert settings.check(unjudged(of("acme"), of(""))) == [
        "the query 'for ' has no `tenant`, which chooses its credentials"
    ]


@pytest.mark.parametrize("change", [{"each": {}}, {"by": ""}, {"token": "shared"}])
def test_by_and_each_go_together_and_alone(auth, change):
    with pytest.raises(ValidationError, match="together and alone"):
        plain("http://127.0.0.1:9", auth=auth | change)
