import sqlite3
from contextlib import closing

import pytest
from pydantic import ValidationError

from monitor.model.answer import Answer, Outcome
from monitor.model.judgments import Document, Query
from monitor.model.secrets import Secrets
from monitor.replay import Replayer, Stage
from tests.support.needs import missing, need_module
from tests.support.processes import eventually, free_port
from tests.support.retrieving import (
    MINUTE,
    answer,
    answers,
    embeddings,
    replay,
    retriever,
    serving,
    unjudged,
)


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "my docs #1.db")) as database, database:
        database.execute("CREATE VIRTUAL TABLE docs USING fts5(body)")
        database.execute("INSERT INTO docs VALUES ('red apple pie'), ('apple'), ('pear')")

    def make(statement, url="sqlite:///my docs #1.db", **more):
        return retriever("sql", url=url, statement=statement, beside=tmp_path, **more)

    return make


@pytest.fixture
def database(postgres_url):
    with need_module("psycopg").connect(postgres_url, autocommit=True) as connection:
        yield connection


@pytest.fixture
def postgresql(postgres_url):
    return lambda statement, **more: retriever("sql", url=postgres_url, statement=statement, **more)


async def test_full_text_search_in_a_file_beside_the_config(sqlite):
    statement = """
        -- what's best: {{query}}; first
        SELECT rowid AS id, body FROM docs WHERE docs MATCH {{query}} ORDER BY rank LIMIT {{k}};
    """
    result = await replay(sqlite(statement, text="body"), ["apple", "plum"])
    assert [got.ids for got in result.answers[""].values()] == [("2", "1"), ()]
    assert result.answers[""]["plum"] == Answer()
    assert result.documents["1"] == Document(text="red apple pie")


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
async def test_a_query_stays_a_value_and_the_statement_stays_as_typed(kind, request):
    texts = ["it's", "'; DROP TABLE docs; --", "100% :k {{k}} \\"]
    settings = request.getfixturevalue(kind)("SELECT {{query}} || ' :x 5%; --' /* :y */")
    got = await answers(settings, texts)
    assert got == {text: Answer((f"{text} :x 5%; --",)) for text in texts}


async def test_sqlite_is_neither_written_nor_created(sqlite, tmp_path):
    got = await answer(sqlite("WITH x AS (SELECT 1) DELETE FROM docs WHERE body != {{query}}"))
    assert "readonly" in got.reason
    got = await answer(sqlite("SELECT {{query}}", "sqlite:///typo.db", retries=0))
    assert got.reason == "database: unable to open database file"
    assert not (tmp_path / "typo.db").exists()


async def test_an_endless_statement_times_out_in_sqlite(sqlite):
    endless = "WITH RECURSIVE n(i) AS (SELECT {{k}} UNION ALL SELECT i FROM n) SELECT max(i) FROM n"
    got = await answer(sqlite(endless, timeout="100ms", retries=0))
    assert got.reason == "no answer within 100ms"


@pytest.mark.parametrize("vector", ["{{vector}}::vector", "CAST({{vector}} AS vector)"])
async def test_pgvector_with_the_applications_own_settings(database, postgresql, vector):
    if not database.execute("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'").rowcount:
        missing("PostgreSQL's pgvector extension")
    database.execute("""
        CREATE EXTENSION vector;
        CREATE TABLE docs AS SELECT n, ARRAY[n, 0]::vector(2) AS v FROM generate_series(1, 300) n;
        CREATE INDEX ON docs USING hnsw (v vector_l2_ops)
    """)
    statement = f"SELECT n FROM docs ORDER BY v <-> {vector} LIMIT {{{{k}}}}"
    async with serving(embeddings(lambda _: [0.25, 0.0])) as model:
        for search_width, found in [(5, 5), (100, 60)]:
            own = {"enable_seqscan": "off", "hnsw.ef_search": search_width}
            got = await answer(postgresql(statement, embed={"url": model.url}, set=own), depth=60)
            assert got == Answer(tuple(str(n) for n in range(1, found + 1)))


@pytest.mark.parametrize(
    ("column", "wanted"),
    [
        ("123456789012345678901234567890::numeric", "123456789012345678901234567890"),
        ("'3f2b1c9a-0a1b-4c2d-8e3f-001122334455'::uuid", "3f2b1c9a-0a1b-4c2d-8e3f-001122334455"),
    ],
)
async def test_postgresql_ids_become_text_and_list_fields_arrays(postgresql, column, wanted):
    settings = postgresql(f"SELECT {column} WHERE 'b' = ANY({{{{fields.tags}}}})")
    assert await answer(settings, Query("1", "q", {"tags": ("a", "b")})) == Answer((wanted,))


async def test_postgresql_is_not_written(database, postgresql):
    database.execute("CREATE TABLE docs AS SELECT 'q' AS id")
    statement = "WITH d AS (DELETE FROM docs WHERE id = {{query}} RETURNING id) SELECT id FROM d"
    assert "read-only transaction" in (await answer(postgresql(statement))).reason
    assert database.execute("SELECT id FROM docs").fetchall() == [("q",)]


async def test_a_slow_statement_is_ended_in_postgresql_too(database, postgresql):
    settings = postgresql("SELECT {{query}} FROM pg_sleep(600)", timeout="500ms", retries=0)
    assert (await answer(settings)).reason == "no answer within 500ms"
    sleeping = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    await eventually(lambda: not database.execute(sleeping).fetchall(), "the statement to end")


async def test_no_connection_is_held_between_runs(database, postgresql):
    ours = "SELECT 1 FROM pg_stat_activity WHERE application_name = 'retrieval-monitor'"
    settings = postgresql(f"SELECT {{{{query}}}} WHERE EXISTS ({ours})")
    async with Replayer([Stage("", settings, 10)], Secrets()) as replayer:
        result = await replayer.replay(unjudged("q"), MINUTE)
        assert result.answers[""]["q"] == Answer(("q",))
        await eventually(lambda: not database.execute(ours).fetchall(), "the connection to close")


async def test_a_database_error_is_one_line_without_the_statement(postgresql):
    got = await answer(postgresql("SELECT id FROM absent WHERE id = {{query}}"))
    assert got.reason == 'database: relation "absent" does not exist'


@pytest.mark.parametrize(
    ("url", "reason"),
    [
        ("postgres://me:private-word@127.0.0.1:{}/db", "Connection refused"),
        ("nosuch://me:private-word@127.0.0.1:{}/db", "does not understand"),
        ("mysql+pymysql://me:private-word@127.0.0.1:{}/db", "install pymysql"),
    ],
)
async def test_a_database_out_of_reach_fails_the_queries(url, reason):
    url = url.format(free_port())
    got = await answer(retriever("sql", url=url, statement="SELECT {{query}}", retries=0))
    assert got.outcome is Outcome.FAILED
    assert reason in got.reason
    assert "private" not in got.reason


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("DELETE FROM docs", "one SELECT"),
        ("SELECT 1; COMMIT; DELETE FROM docs", "one SELECT"),
        ("SELECT id FROM docs WHERE body LIKE '%{{query}}%'", "inside quotes"),
        ("SELECT id FROM docs LIMIT :k", "in place of :k"),
    ],
)
def test_a_mistaken_statement_is_refused(statement, message):
    with pytest.raises(ValidationError, match=message):
        retriever("sql", url="sqlite:///docs.db", statement=statement)
