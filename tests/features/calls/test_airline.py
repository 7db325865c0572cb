"""The airline pack on tau-bench's data: its recorded calls, and generated ones beside a model."""

import os

import pytest

from tests.features.calls.airline_agent import generated_run
from tests.features.calls.airline_model import Airline
from tests.features.calls.airline_replay import Replay, recorded_runs, shadow_server
from tests.outside_data import needs

pytestmark = needs("tau-airline")
SEEDS = range(3 * int(os.environ.get("DOXA_TEST_EFFORT", "1")))


@pytest.fixture(scope="module")
def ada(tmp_path_factory):
    with shadow_server(tmp_path_factory.mktemp("airline"), readers=1) as server:
        yield server.client("ada")


@pytest.fixture(scope="module")
def replay(ada):
    def post(path, **body):
        response = ada.post(path, **body)
        assert response.is_success, response.text
        return response

    return Replay(
        lambda path, body: post(path, json=body).json(),
        lambda text: post("/sparql", data={"update": text}),
    )


def test_the_recorded_calls_are_refused_for_their_labelled_reasons_and_no_others(replay):
    runs, outcomes = recorded_runs(), []
    replay.store_what_concerns(runs)
    for run in runs:
        outcomes += replay.play(run)
        replay.put_back(run)

    accepted = [outcome for outcome in outcomes if "result" in outcome.call]
    rejected = [outcome for outcome in outcomes if "error" in outcome.call]
    for outcome in accepted:
        assert outcome.reasons == set(outcome.call["breaks"]), outcome.call
        assert outcome.settled["status"] == "done", outcome.settled
    verdicts = [outcome.verdict["conforms"] for outcome in accepted]
    assert (verdicts.count(False), verdicts.count(True)) == (32, 56)
    assert [(o.verdict["conforms"], o.settled["status"]) for o in rejected] == [
        (False, "failed")
    ] * 33


def test_the_model_gives_the_recorded_labels_and_results():
    for run in recorded_runs():
        airline = Airline(run["user_id"])
        for call in run["calls"]:
            modelled = airline.call(call["tool"], call["arguments"])
            assert modelled.get("result") == call.get("result")
            assert "error" in call or modelled["breaks"] == sorted(call["breaks"])


def test_generated_calls_break_the_rules_that_the_model_says_and_leave_its_state(ada, replay):
    runs = [generated_run(seed, length=8) for seed in SEEDS]
    replay.store_what_concerns(runs)
    for run in runs:
        for outcome in replay.play(run):
            breaks = set(outcome.call["breaks"])
            refusing = {rule for rule in breaks if not rule.endswith("Once")}
            assert outcome.reasons == (refusing or breaks), (run["run"], outcome.call)
            assert outcome.verdict["conforms"] == (not refusing)
            assert outcome.settled["status"] == ("done" if "result" in outcome.call else "failed")
        airline = run["airline"]
        user = ada.get(f"/records/air:User/{run['user_id']}").json()
        assert user["payment_methods"] == airline.methods, run["run"]
        for id, trip in airline.trips.items():
            assert ada.get(f"/records/air:Reservation/{id}").json() == trip, run["run"]
        replay.put_back(run)
