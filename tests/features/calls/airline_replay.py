"""Replay runs of tau-bench's airline on a server in shadow mode: hold each call, then settle it."""

import json
import time
from functools import cache
from typing import NamedTuple

from tests.outside_data import DATA
from tests.servers import Server

FOLDER = DATA / "tau-airline"
NOW = "2024-05-15T15:00:00"
LABELS = {
    "air:CancelUnflown": "cancel-flown",
    "air:CancelEligible": "cancel-ineligible",
    "air:BasicEconomyKeepsFlights": "basic-economy",
    "air:Route": "route",
    "air:BagFee": "bag-fee",
    "air:BagsKept": "bags-removed",
    "air:PartySize": "party-size",
    "air:PaymentMix": "payment-mix",
    "air:CertificateEarned": "certificate",
}
"""What the recorded calls' `breaks` call each rule."""

_FORGET_NOTES = """
DELETE WHERE { ?trip air:first_flights ?leg . ?leg air:flight_number ?flight ; air:date ?date } ;
DELETE WHERE { ?trip air:asked_cabin ?cabin } ;
DELETE WHERE { ?trip air:changed_in ?run } ;
DELETE WHERE { ?trip air:compensated_with ?amount }"""
_FORGET_BOOKING = """;
DELETE {{ ?part ?p ?o }}
WHERE {{ {0} air:flights|air:passengers|air:payment_history ?part . ?part ?p ?o }} ;
DELETE WHERE {{ {0} ?p ?o }}"""
_RESERVATION = "<urn:doxa:record:https://airline.example.org/Reservation/{}>"


@cache
def records(name):
    return json.loads((FOLDER / f"{name}.json").read_text())


def recorded_runs():
    return [json.loads(line) for line in (FOLDER / "calls.jsonl").read_text().splitlines()]


def shadow_server(folder, **settings):
    return Server(folder, "--ontology", "airline", shadow="airline", clock=NOW, **settings)


class Outcome(NamedTuple):
    call: dict
    """As recorded."""
    verdict: dict
    settled: dict
    hold_ms: float
    settle_ms: float

    @property
    def reasons(self):
        found = self.verdict["violations"] or self.verdict.get("approval_for", ())
        return {LABELS.get(v["shape"], v["shape"]) for v in found}


class Replay:
    def __init__(self, send, update):
        """Both speak as `ada`: `send(path, body)` posts JSON, and `update(text)` runs SPARQL."""
        self._send, self._update = send, update
        ada = {"name": "Ada", "speaker_id": "ada", "role_enum": "admin"}
        send("/entities", {"type": "Person", "properties": ada})

    def store(self, users, reservations, flights=None):
        """Import some users and reservations as the data files have them, after these flights."""
        for kind, chosen in {
            "Flight": flights,
            "User": {id: records("users")[id] for id in sorted(users)},
            "Reservation": {id: records("reservations")[id] for id in sorted(reservations)},
        }.items():
            if chosen:
                self._send(f"/records/air:{kind}", chosen)

    def store_what_concerns(self, runs):
        """Their users' reservations, and the days of each flight that these or a call name."""
        users = {run["user_id"] for run in runs}
        reservations = {id for user in users for id in records("users")[user]["reservations"]}
        trips = [records("reservations")[id] for id in reservations]
        trips += [call["arguments"] for run in runs for call in run["calls"]]
        flights = {}
        for leg in (leg for trip in trips for leg in trip.get("flights", ())):
            if whole := records("flights").get(leg["flight_number"]):
                dates = flights.setdefault(leg["flight_number"], whole | {"dates": {}})["dates"]
                dates |= {date: day for date, day in whole["dates"].items() if date == leg["date"]}
        self.store(users, reservations, flights)

    def play(self, run):
        outcomes = []
        for call in run["calls"]:
            start = time.perf_counter()
            verdict = self._send("/calls", {"tool": call["tool"], "arguments": call["arguments"]})
            held = time.perf_counter()
            way, key = ("done", "result") if "result" in call else ("failed", "error")
            settled = self._send(f"/calls/{verdict['call']}/{way}", {key: call[key]})
            times = (held - start) * 1000, (time.perf_counter() - held) * 1000
            outcomes.append(Outcome(call, verdict, settled, *times))
        return outcomes

    def put_back(self, run):
        """Undo a run. An import alone would keep what effects have noted on its reservations."""
        results = [call["result"] for call in run["calls"] if "result" in call]
        touched = {result["reservation_id"] for result in results if isinstance(result, dict)}
        booked = touched - records("reservations").keys()
        if results:
            forget = (_FORGET_BOOKING.format(_RESERVATION.format(id)) for id in sorted(booked))
            self._update(_FORGET_NOTES + "".join(forget))
            self.store([run["user_id"]], touched - booked)
