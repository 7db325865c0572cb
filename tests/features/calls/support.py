"""A small bank, and a caller of its tools."""

import uuid
from decimal import Decimal
from pathlib import Path

from tests.features.beliefs.support import ok, register

BANK = Path(__file__).parent / "bank"


def staff(server):
    register(server, "root", role_enum="admin")
    for name in "bot", "other":
        register(server, name, by="root", type_enum="Agent")
    register(server, "ann")


class Teller:
    def __init__(self, client):
        self.client = client

    def open(self, balance, **fields):
        """A new account's number."""
        number = uuid.uuid4().hex[:8]
        self.put(number, balance, **fields)
        return number

    def put(self, number, balance, **fields):
        record = {"number": number, "balance": balance, **fields}
        ok(self.client.post("/records/bank:Account", json=[record]))

    def account(self, number):
        return ok(self.client.get(f"/records/bank:Account/{number}"))

    def balance(self, number):
        return Decimal(str(self.account(number)["balance"]))

    def call(self, tool, expect=200, /, run=None, **arguments):
        response = self.client.post(
            "/calls", json={"tool": tool, "arguments": arguments, "run": run}
        )
        assert response.status_code == expect, response.text
        return response.json()

    def done(self, call, result=None):
        return ok(self.client.post(f"/calls/{call['call']}/done", json={"result": result}))

    def failed(self, call, error=None):
        return ok(self.client.post(f"/calls/{call['call']}/failed", json={"error": error}))

    def get(self, call):
        return ok(self.client.get(f"/calls/{call['call']}"))

    def listed(self, **query):
        return [call["call"] for call in ok(self.client.get("/calls", params=query))]

    def replays(self, call):
        return ok(self.client.post(f"/verdicts/{call['id']}/replay"))["same"]
