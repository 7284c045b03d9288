import json

from tests.support.processes import fetch
from tests.support.receiver import Reply, run_receiver
from tests.support.watched import good


def test_a_model_that_hangs_holds_up_no_run_and_its_grades_count_once_it_answers(setup, search):
    def fair(request):
        asked = json.loads(request.json["messages"][-1]["content"])
        grade = int(asked["text"].startswith(f"{asked['query'].split()[-1]}-"))
        return Reply(body=json.dumps({"choices": [{"message": {"content": str(grade)}}]}))

    def ranker(query):
        hits = [{"id": doc} for doc in (*good(query)[:2], f"{query}-new")]
        return Reply(body=json.dumps({"hits": hits}))

    search.ranker = ranker
    with run_receiver(Reply(hang=True)) as model:
        monitor = setup.monitor(rules=[], judge={"url": model.url, "model": "tiny"})
        monitor["retriever"]["text"] = "id"
        setup.write(monitor)
        with setup.daemon() as daemon:
            daemon.wait_for(lambda: model.requests, "the first call")
            daemon.wait_for_runs(2)
            assert len(model.requests) == 1

            model.default, monitor["judge"]["model"] = fair, "larger"
            setup.write(monitor)
            daemon.wait_for(lambda: daemon.metric("retrieval_score", measure="precision@3") == 1)
            assert daemon.metric("retrieval_judge_agreement_ratio", model="larger") == 1
            assert daemon.metric("retrieval_judgments_info", origin="model-labelled") == 1
            assert "larger agrees with people on 100%" in fetch(f"{daemon.url}/monitors/help")
