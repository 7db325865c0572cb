"""Have a child write a job's answer as JSON text, in which numbers keep the digits they were given.

The log keeps a write's answer in this form, under its idempotency key.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import ParamSpec

from doxa.rdf.json_text import to_json

P = ParamSpec("P")


def as_text(job: Callable[P, object]) -> Callable[P, str]:
    return partial(_text, job)


def as_page(job: Callable[P, Sequence[object]], size: int) -> Callable[P, tuple[str, bool]]:
    """Ask the job for one item more than `size`, which tells whether another page follows."""
    return partial(_page, job, size)


def _text(job: Callable[..., object], *arguments: object) -> str:
    return to_json(job(*arguments))


def _page(job: Callable[..., Sequence[object]], size: int, *arguments: object) -> tuple[str, bool]:
    items = job(*arguments)
    return to_json(items[:size]), len(items) > size
