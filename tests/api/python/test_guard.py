"""A guarded function runs only on a held call, and its outcome settles that call."""

import asyncio
import enum
import inspect
import pickle
import threading
import typing
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import wraps

import anyio
import pytest
from pydantic import BaseModel, Field

from doxa import AsyncClient, Client, KnowledgeBase, Refused
from doxa.errors import BadInput, Unavailable
from tests.api.python.support import TILL, TOKEN, register
from tests.servers import Server


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with KnowledgeBase(tmp_path_factory.mktemp("folder")) as kb:
        kb.install(TILL)
        yield kb


@pytest.fixture(scope="module")
def bot(boss):
    return boss.speaking_as("bot")


class Till:
    """A purse that holds 100, an admin who watches it, and a way to guard tools of either kind."""

    def __init__(self, guarding, admin, account, is_async):
        self.admin, self.account, self.ran = admin, account, []
        self._guarding, self._is_async = guarding, is_async

    def tool(self, name, then=lambda: "paid", **options):
        """A blocking function that calls the guarded one, with the purse as its `account`."""

        def plain(account, **more):
            self.ran.append(more)
            return then()

        async def awaited(account, **more):
            return plain(account, **more)

        guard = self._guarding.guard(tool=name, **options)
        if not self._is_async:
            return lambda **more: guard(plain)(self.account, **more)

        async def run(more):
            try:
                return await guard(awaited)(self.account, **more)
            finally:
                if isinstance(self._guarding, AsyncClient):
                    await self._guarding.close()

        return lambda **more: asyncio.run(run(more))

    @property
    def balance(self):
        return self.admin.record("Purse", self.account)["balance"]

    @property
    def latest(self):
        return self.admin.calls(limit=1)[0]


@pytest.fixture(params=["sync", "async"])
def is_async(request):
    return request.param == "async"


@pytest.fixture(params=[KnowledgeBase, Client, AsyncClient])
def till(request, is_async, server, boss, bot, account):
    if request.param is KnowledgeBase:
        kb = request.getfixturevalue("folder")
        kb.import_records({"Purse": [{"id": account, "balance": 100}]})
        return Till(kb, kb, account, is_async)
    kb = bot if request.param is Client else AsyncClient(server.url, token=TOKEN, speaker="bot")
    return Till(kb, boss, account, is_async)


@pytest.fixture
def remote(is_async, proxy, boss, account):
    """Through the proxy, with no retries."""
    kind = AsyncClient if is_async else Client
    return Till(kind(proxy.url, token=TOKEN, speaker="bot", retries=0), boss, account, is_async)


def raising(error):
    def then():
        raise error

    return then


def test_a_tool_runs_while_its_call_is_held_and_not_when_it_is_refused(till):
    pay = till.tool("pay", then=lambda: till.latest["status"])
    assert pay(amount=Decimal("60.000000000000000001")) == "held"
    assert (till.latest["status"], till.latest["result"]) == ("done", "held")
    assert till.balance == Decimal("39.999999999999999999")
    with pytest.raises(Refused, match="The balance is only 39") as raised:
        pay(amount=60)
    refusal = pickle.loads(pickle.dumps(raised.value))
    assert str(refusal) == refusal.verdict["summary"] and not refusal.verdict["conforms"]
    assert till.tool("pay", on_refusal=str)(amount=60) == str(refusal)
    assert "no_such_tool" in till.tool("no_such_tool", on_refusal=str)()
    assert len(till.ran) == 1


def test_an_error_frees_the_money_and_a_doubt_does_not(till, caplog):
    with pytest.raises(ValueError, match="Card expired"):
        till.tool("pay", raising(ValueError("Card expired")))(amount=100)
    assert (till.latest["status"], till.latest["error"]) == ("failed", "ValueError: Card expired")
    with pytest.raises(TimeoutError):
        till.tool("pay", raising(TimeoutError()), fails_on=TimeoutError)(amount=100)
    assert till.latest["status"] == "failed"
    with pytest.raises(TimeoutError):
        till.tool("get_purse", raising(TimeoutError()))()
    assert till.latest["status"] == "failed"
    with pytest.raises(TimeoutError):
        till.tool("pay", raising(TimeoutError()))(amount=100)
    held = till.latest
    assert held["status"] == "held" and held["call"] in caplog.text
    with pytest.raises(Refused):
        till.tool("pay")(amount=1)
    till.admin.call_failed(held["call"])
    assert till.balance == 100


def test_half_a_character_leaves_no_call_held(till):
    assert till.tool("pay", lambda: {"memo": "cut \ud83d"})(amount=1) == {"memo": "cut \ud83d"}
    assert (till.latest["result"], till.latest["status"]) == ({"memo": r"cut \ud83d"}, "done")
    with pytest.raises(TimeoutError):
        till.tool("pay", raising(TimeoutError("caf\udce9")), fails_on=[TimeoutError])(amount=1)
    assert till.latest["status"] == "failed"


def test_a_person_decides(till):
    asked = []
    with pytest.raises(Refused, match=r"declined.* Keep it open") as raised:
        till.tool("close", confirm=lambda call: asked.append(call) or "Keep it open.")()
    assert [call["status"] for call in (*asked, raised.value.verdict)] == ["waiting", "declined"]
    with pytest.raises(Refused, match="declined"):
        till.tool("close", confirm=lambda _: 1)()
    with pytest.raises(EOFError):
        till.tool("close", confirm=lambda _: raising(EOFError())())()
    assert (till.latest["status"], till.ran) == ("withdrawn", [])
    assert till.tool("close", confirm=lambda _: True)() == "paid"
    assert till.latest["status"] == "done"


def test_an_admin_decides_or_the_call_is_withdrawn(till):
    with pytest.raises(Refused, match="withdrawn"):
        till.tool("close", wait=0.1)()
    assert till.latest["status"] == "withdrawn"

    def admin_who(approves, then):
        def decide(call):
            till.admin.settle(call["call"], approve=approves, reason=None if approves else "No.")
            return then

        return decide

    with pytest.raises(Refused, match=r"declined.* No\."):
        till.tool("close", confirm=admin_who(False, then=True))()
    with pytest.raises(Refused, match=r"person declined.* Wait\."):
        till.tool("close", confirm=admin_who(True, then="Wait."))()
    assert (till.ran, till.latest["status"]) == ([], "failed")
    for wait in 0, 60:  # An approval may come just as the wait ends.
        till.tool("close", confirm=admin_who(True, then=None), wait=wait)()
        assert till.latest["status"] == "done"


@pytest.mark.parametrize("kind", [Client, AsyncClient])
@pytest.mark.parametrize(
    ("tool", "fault", "status"),
    [("close", None, "withdrawn"), ("pay", "hang", "failed"), ("pay", None, "held")],
    ids=["while it waits", "while it is asked for", "while the tool runs"],
)
@pytest.mark.parametrize("by", ["asyncio", "anyio"])
def test_a_task_is_cancelled(kind, tool, fault, status, by, proxy, boss, account):
    """The loop is free all the while, or nothing could cancel it."""
    kb, reached, ran = kind(proxy.url, token=TOKEN, speaker="bot"), proxy.hanging, []
    proxy.faults.append(fault)

    @kb.guard(tool=tool, confirm=lambda _: reached.set())
    async def guarded(**arguments):
        ran.append(reached.set())
        await anyio.sleep_forever()

    arguments = {"account": account} | ({"amount": 1} if tool == "pay" else {})

    async def cancel():
        if by == "asyncio":
            task = asyncio.create_task(guarded(**arguments))
            await asyncio.to_thread(reached.wait, 60)
            task.cancel()
            await asyncio.wait([task])
            assert task.cancelled()
        else:
            async with anyio.create_task_group() as group:
                group.start_soon(lambda: guarded(**arguments))
                await asyncio.to_thread(reached.wait, 60)
                group.cancel_scope.cancel()

    before = boss.calls(limit=1)
    asyncio.run(cancel())
    latest, *earlier = boss.calls(limit=2)
    assert (latest["status"], len(ran)) == (status, status == "held")
    assert [call["call"] for call in earlier] == [call["call"] for call in before]


def test_a_result_is_returned_though_it_cannot_be_settled(remote, proxy, caplog):
    proxy.faults += [None, (503, {}, b"")]
    assert remote.tool("pay")(amount=1) == "paid"
    assert (len(remote.ran), remote.latest["status"]) == (1, "held")
    assert f"could not settle the call {remote.latest['call']} as done" in caplog.text
    assert remote.tool("get_purse", lambda: {"balance": "much"})() == {"balance": "much"}
    assert "could not store the result" in caplog.text


def test_lost_answers_make_one_call_and_one_payment(proxy, boss, account):
    till = Till(Client(proxy.url, token=TOKEN, speaker="bot"), boss, account, False)
    proxy.faults += ["drop", None, "drop"]
    assert till.tool("pay")(amount=60) == "paid"
    assert (len(proxy.seen), len(till.ran), till.balance) == (4, 1, 40)


def test_racing_tools_never_overdraw(bot, boss, account):
    till = Till(bot, boss, account, False)
    pay = till.tool("pay", on_refusal=lambda _: "refused")
    with ThreadPoolExecutor(6) as threads:
        outcomes = list(threads.map(lambda _: pay(amount=30), range(6)))
    assert (outcomes.count("paid"), len(till.ran), till.balance) == (3, 3, 10)


def test_with_the_server_killed_no_tool_runs(tmp_path):
    with Server(tmp_path, "--ontology", TILL, api_token=TOKEN) as server:
        register(server)
        options = {"token": TOKEN, "speaker": "bot", "retries": 1}
        clients = Client(server.url, **options), AsyncClient(server.url, **options)
        tills = [Till(kb, None, "a", is_async) for kb in clients for is_async in (False, True)]
        tools = [till.tool("note", on_refusal=str) for till in tills]
        assert [tool() for tool in tools] == ["paid"] * 4
        server.process.kill()
        server.process.wait()
        for tool in tools:
            with pytest.raises(Unavailable):
                tool()
    assert [len(till.ran) for till in tills] == [1] * 4


class Speed(enum.Enum):
    FAST = "fast"


@dataclass
class Line:
    price: Decimal
    due: date


class Purse(BaseModel):
    name: str = Field(alias="id")
    balance: Decimal
    points: int
    opened: date


class RunContext(typing.Generic[typing.AnyStr]): ...


class Context(BaseModel):
    """No framework's, so it is an argument."""

    mood: str


def test_what_is_sent_as_the_arguments(proxy):
    kb, exact = Client(proxy.url, token=TOKEN, speaker="bot"), Decimal("0.10000000000000000001")

    class Desk:
        @kb.guard(ignore=["lock"])
        def note(self, a: "RunContext[str]", b, lines, /, *rest, speed=Speed.FAST, lock, **more):
            return self

    desk, lines = Desk(), [Line(exact, date(2024, 2, 29))]
    more = {"big": 2**80, "context": Context(mood="calm"), "lock": threading.Lock()}
    assert desk.note(None, RunContext(), lines, 1, **more) is desk
    assert proxy.bodies[0] == {
        "tool": "note",
        "arguments": {
            "lines": [{"price": exact, "due": "2024-02-29"}],
            "rest": [1],
            "speed": "fast",
            "big": 2**80,
            "context": {"mood": "calm"},
        },
    }
    items = iter([1, 2])
    for value in items, threading.Lock():
        with pytest.raises(BadInput, match="'lines' holds a"):
            desk.note(None, None, [value], lock=None)
    assert list(items) == [1, 2]


def test_a_lookups_model_is_stored_exactly(bot, account):
    given = {"id": account, "balance": Decimal("1.00000000000000000001"), "points": 2**80}
    purse = Purse(**given, opened=date(2024, 2, 29))

    @bot.guard
    def get_purse(account: str) -> Purse:
        return purse

    assert get_purse(account) is purse
    assert bot.record("Purse", account) == given | {"opened": "2024-02-29"}


def test_a_run_is_named_when_the_tool_is_called(bot):
    note = bot.guard(lambda: None, tool="note", run=lambda: run["id"])
    run = bot.start_run()
    note()
    assert [call["status"] for call in bot.calls(run=run["id"])] == ["done"]


def test_a_hidden_coroutine_is_settled_when_it_ends(bot):
    async def note():
        raise ValueError

    pending = bot.guard(wraps(note)(lambda: note()))()
    assert bot.calls(limit=1)[0]["status"] == "held"
    with pytest.raises(ValueError):
        asyncio.run(pending)
    assert bot.calls(limit=1)[0]["status"] == "failed"


def test_the_function_looks_the_same(bot):
    async def pay(account: str, amount: Decimal = Decimal(1)) -> "Purse":
        """Pay."""

    guarded = bot.guard(pay)
    for aspect in inspect.signature, inspect.getdoc, typing.get_type_hints:
        assert aspect(guarded) == aspect(pay)
    assert guarded.__name__ == "pay" and inspect.iscoroutinefunction(guarded)


def test_what_cannot_be_guarded_is_refused_at_once(bot):
    def stream():
        yield

    async def ask(_): ...

    def pay(amount): ...

    for function, options, advice in [
        (stream, {}, "generator"),
        ("pay", {}, "tool="),
        (lambda: None, {}, "tool="),
        (pay, {"confirm": ask}, "async only"),
        (pay, {"ignore": ["amont"]}, "Did you mean amount"),
    ]:
        with pytest.raises(TypeError, match=advice):
            bot.guard(function, **options)
