"""A job is a module-level function of a `Reading` or a `Draft`, which a `Session` has a child run.

These decorators state what is special to a job, for whichever way in hands it over.
"""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from doxa.access.speakers import Scope

Job = TypeVar("Job", bound=Callable[..., object])


def long_running(job: Job) -> Job:
    """Its deadline is that of a load."""
    return limited_by("load_timeout")(job)


def limited_by(setting: str) -> Callable[[Job], Job]:
    """Its deadline comes from this setting, in place of the usual one."""

    def mark(job: Job) -> Job:
        vars(job)["limit"] = setting
        return job

    return mark


def always_current(job: Job) -> Job:
    """It reads the latest commit, even in a session that looks at the past."""
    vars(job)["always_current"] = True
    return job


def needs(*scopes: Scope) -> Callable[[Job], Job]:
    """Any one of these scopes lets a token run it. Unmarked, a job needs `read` or `write`."""

    def mark(job: Job) -> Job:
        vars(job)["scopes"] = scopes
        return job

    return mark


def scopes_of(job: Callable[..., object], usual: Scope) -> tuple[Scope, ...]:
    return getattr(job.func if isinstance(job, partial) else job, "scopes", (usual,))


def limit_of(job: Callable[..., object], usual: str) -> str:
    return getattr(job, "limit", usual)


def is_always_current(job: Callable[..., object]) -> bool:
    return getattr(job, "always_current", False)
