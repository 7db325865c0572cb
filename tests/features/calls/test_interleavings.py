"""Seeded holds, successes, failures, expiries and restarts on two nodes, beside a plain model."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, combinations

import pytest

from tests.clusters import needs_postgres
from tests.crashes import kill
from tests.features.calls.support import BANK, Teller, staff
from tests.reasoner.ontologies import seeds
from tests.servers import Server, select

pytestmark = needs_postgres

ROUNDS, MOST_OPEN = 60, 7


class Model:
    """An account has a balance from 0 to 1,000, and bonuses of at most 100."""

    def __init__(self, accounts):
        self.settled = Counter({("balance", account): 500 for account in accounts})
        self.open = {}

    @staticmethod
    def moves(tool, account, amount, to=None):
        return {
            "withdraw": {("balance", account): -amount},
            "deposit": {("balance", account): amount},
            "transfer": {("balance", account): -amount, ("balance", to): amount},
            "bonus": {("bonuses", account): amount},
        }[tool]

    def is_safe(self, *more):
        """Whichever of the open calls, and these, were to work."""
        calls = [*self.open.values(), *more]
        for working in chain(*(combinations(calls, n) for n in range(len(calls) + 1))):
            state = self.settled.copy()
            for moves in working:
                state.update(moves)
            if not all(
                0 <= n <= {"balance": 1000, "bonuses": 100}[k] for (k, _), n in state.items()
            ):
                return False
        return True


class Bank:
    def __init__(self, folder, log_url, chance):
        self._folder, self._log_url, self._chance = folder, log_url, chance
        self.nodes = [self._start(0, "--ontology", BANK), self._start(1)]
        staff(self.nodes[0])
        self.accounts = [self.teller().open(500) for _ in range(3)]
        self.model, self.seen = Model(self.accounts), Counter()

    def _start(self, n, *arguments):
        """What the second node holds expires at once."""
        settings = {"log_url": self._log_url, "readers": 1, "hold_timeout": [3600, 1e-6][n]}
        return Server(self._folder / f"node-{n}", *arguments, **settings)

    def teller(self):
        return Teller(self._chance.choice(self.nodes).client("bot"))

    def restart(self, n):
        kill(self.nodes[n])
        self.nodes[n].__exit__()
        self.nodes[n] = self._start(n)

    def _any_call(self):
        tool = self._chance.choice(["withdraw", "withdraw", "deposit", "transfer", "bonus"])
        account, to = self._chance.sample(self.accounts, 2)
        amount = self._chance.choice([20, 35, 50] if tool == "bonus" else [100, 200, 250, 400])
        return tool, {"account": account, "amount": amount} | (
            {"to": to} if tool == "transfer" else {}
        )

    def hold(self):
        """One call on each node, at the same moment."""
        asked = [self._any_call() for _ in self.nodes]

        def send(node, call):
            return node.client("bot").post("/calls", json={"tool": call[0], "arguments": call[1]})

        with ThreadPoolExecutor() as threads:
            answers = list(threads.map(send, self.nodes, asked))
        refused = []
        for answer, (tool, arguments) in zip(answers, asked, strict=True):
            assert answer.status_code in (200, 422), answer.text
            self.seen[answer.json()["status"]] += 1
            if answer.status_code == 200:
                self.model.open[answer.json()["call"]] = Model.moves(tool, **arguments)
            else:
                refused.append(Model.moves(tool, **arguments))
        assert not any(map(self.model.is_safe, refused)), "A safe call was refused."

    def commit(self):
        tool, arguments = self._any_call()
        moves = Model.moves(tool, **arguments)
        answer = self.teller().client.post("/actions", json={"@type": tool.title(), **arguments})
        assert answer.status_code == (200 if self.model.is_safe(moves) else 422), answer.text
        self.model.settled.update(moves if answer.is_success else {})

    def settle(self):
        call = {"call": self._chance.choice(list(self.model.open))}
        before = {Teller(node.client("bot")).get(call)["status"] for node in self.nodes}
        assert before in ({"held"}, {"unknown"})
        moves, way = self.model.open.pop(call["call"]), self._chance.choice(["done", "failed"])
        assert getattr(self.teller(), way)(call)["status"] == way
        self.model.settled.update(moves if way == "done" else {})
        self.seen[*before, way] += 1

    def check(self):
        assert self.model.is_safe()
        query = """SELECT ?what ?number (SUM(?n) AS ?sum) {
            ?account bank:number ?number
            { ?account bank:balance ?n BIND ("balance" AS ?what) } UNION
            { [] a bank:Bonus ; bank:account ?account ; bank:amount ?n BIND ("bonuses" AS ?what) }
        } GROUP BY ?what ?number"""
        rows = select(self.teller().client, query)
        assert (
            Counter({(r["what"], r["number"]): int(r["sum"]) for r in rows}) == self.model.settled
        )


@pytest.mark.parametrize("seed", seeds(1))
def test_no_balance_or_limit_is_ever_broken(postgres, tmp_path, seed):
    chance = random.Random(seed)
    bank = Bank(tmp_path, postgres.new_database(), chance)
    restarts = dict(zip(chance.sample(range(10, ROUNDS), 2), (0, 1), strict=True))
    try:
        for n in range(ROUNDS):
            if n in restarts:
                bank.restart(restarts[n])
            if chance.random() < len(bank.model.open) / MOST_OPEN:
                bank.settle()
            else:
                chance.choice([bank.hold, bank.hold, bank.hold, bank.commit])()
            bank.check()
        while bank.model.open:
            bank.settle()
            bank.check()
    finally:
        for node in bank.nodes:
            node.__exit__()
    outcomes = {(state, way) for state in ("held", "unknown") for way in ("done", "failed")}
    assert bank.seen.keys() == {"held", "refused", *outcomes}
