"""Which exceptions leave a tool's outcome in doubt. Real clients raise them, on loopback."""

import asyncio
import sqlite3
import subprocess
import urllib.request

import httpx
import httpx2
import pytest
import requests

from doxa.api.python.doubt import is_in_doubt

CLIENTS = {
    "urllib": lambda url, seconds: urllib.request.urlopen(url, timeout=seconds).read(),
    "httpx": lambda url, seconds: httpx.get(url, timeout=seconds).raise_for_status(),
    "httpx2": lambda url, seconds: httpx2.get(url, timeout=seconds).raise_for_status(),
    "requests": lambda url, seconds: requests.get(url, timeout=seconds).raise_for_status(),
}


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize(
    ("fault", "in_doubt"),
    [
        ("drop", True),
        ("cut", True),
        ("hang", True),
        ((504, {}, b""), True),
        ((402, {}, b""), False),
    ],
)
def test_the_errors_of_http_clients(proxy, client, fault, in_doubt):
    proxy.faults.append(fault)
    with pytest.raises(Exception) as raised:
        CLIENTS[client](f"{proxy.url}/health", 0.05 if fault == "hang" else 60)
    assert is_in_doubt(raised.value, None) == in_doubt


class AlreadyCancelled(Exception): ...


class NoConnectionFlight(Exception): ...


def chained(error, **links):
    for name, other in links.items():
        setattr(error, f"__{name}__", other)
    return error


@pytest.mark.parametrize(
    ("error", "in_doubt"),
    [
        (KeyboardInterrupt(), True),
        (asyncio.CancelledError(), True),
        (BrokenPipeError(), True),
        (subprocess.TimeoutExpired("pay", 1), True),
        (chained(ValueError(), cause=chained(RuntimeError(), context=TimeoutError())), True),
        (ExceptionGroup("both", [ValueError(), ConnectionResetError()]), True),
        (chained(ValueError(), cause=KeyError()), False),
        (FileNotFoundError(2, "absent"), False),
        (sqlite3.OperationalError("database is locked"), False),
        (AlreadyCancelled(), False),
        (NoConnectionFlight(), False),
    ],
)
def test_other_errors(error, in_doubt):
    assert is_in_doubt(error, None) == in_doubt


def test_what_the_caller_was_handling_is_not_the_tools():
    earlier = TimeoutError()
    assert not is_in_doubt(chained(ValueError(), context=earlier), earlier)
    assert is_in_doubt(earlier, earlier)
