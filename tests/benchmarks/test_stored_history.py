from benchmarks import stored_history
from benchmarks.stored_history import build_history
from monitor.config.load import load_config
from monitor.store import schema
from monitor.store.database import Database

TABLES = (schema.answers, schema.scores, schema.means, schema.latencies)


def stored(history):
    with Database(load_config(history.config).database) as database, database.read() as connection:
        rows = [set(connection.execute(table.select())) for table in TABLES]
        times = connection.scalars(schema.runs.select().with_only_columns(schema.runs.c.started_at))
        return rows, sorted(history.ends_at - time for time in times)


def test_copied_runs_are_the_rows_that_the_product_would_write(tmp_path, monkeypatch):
    monkeypatch.setattr(stored_history, "_CYCLE", 4)
    copied = build_history(tmp_path / "copied", 20, 31, churn=0.1)
    monkeypatch.setattr(stored_history, "_REAL_CYCLES", 100)
    assert stored(copied) == stored(build_history(tmp_path / "real", 20, 31, churn=0.1))
    assert copied.incident
