from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

from monitor.model.rating import Rating
from monitor.store.ratings import add_ratings, read_ratings
from monitor.store.retention import prune_rest, prune_runs
from tests.support.watched import START, Timeline, good

RATING = Rating("q0", "about q0", "new\0", "Its text.", 1, "ana", START)


def test_a_rating_is_stored_once_reaches_every_replica_and_is_never_pruned(tmp_path, database_url):
    timeline = Timeline(tmp_path, database_url)
    with timeline.database:
        timeline.run(good, good)
        tries = [[replace(RATING, rated_at=START + timedelta(seconds=n))] for n in range(4)]
        with ThreadPoolExecutor(4) as pool:
            assert sum(pool.map(lambda one: timeline.write(add_ratings, "help", one), tries)) == 1

        later = START + timedelta(days=900)
        assert timeline.write(prune_runs, timeline.stored, later)
        timeline.write(prune_rest, ["help"], later)
        replica = timeline.new_recorder()
        timeline.read(replica.ratings.read, replica.monitor)
        assert replica.ratings.apply(replica.monitor).judgments.grades["q0"]["new\0"] == 1

        known = replica.ratings.stored
        timeline.write(add_ratings, "help", [replace(RATING, grade=0), RATING])
        stored = timeline.read(read_ratings, timeline.stored.id, known)
        assert [one.grade for one in stored] == [1, 0, 1]
