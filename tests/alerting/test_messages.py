from tests.support.watched import bad, good, only


def test_a_page_names_each_group_and_each_of_the_worst_queries_once(sqlite_timeline):
    sqlite_timeline.configure(rules=[{"expect": "precision@3 >= 0.9", "by": "template"}])
    broken = ("q1", "q3", "q5", "q7", "q9")
    sqlite_timeline.run(good, *[only(broken, bad)] * 2)
    text = sqlite_timeline.messages()[0].alert.annotations["description"]
    assert [line for line in text.splitlines() if line.startswith("Breached")] == [
        "Breached by template: odd (0.667)."
    ]
    assert [text.count(f'"about {query}"') for query in broken] == [1] * 5
