from monitor.cycle.check import check
from tests.support.watched import bad, good, run_search


async def test_a_check_compares_with_stored_runs_and_stores_nothing(timeline):
    with run_search() as search:
        timeline.configure(url=search.url, rules=["precision@3 >= 0.9", "no_regression(ndcg@10)"])
        last_good = timeline.run(*[good] * 11).run.run_id
        search.ranker = bad
        report = (await check(timeline.config, timeline.config.monitors, record=False))["help"]
    assert [result.verdict for result in report.statuses.values()] == ["breach", "breach"]
    assert report.diagnoses["critical:precision@3"].before_run == last_good
    assert timeline.sql("SELECT count(*) FROM runs") == [(11,)]
    assert timeline.messages() == []
