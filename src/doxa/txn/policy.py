"""The hooks through which a feature has a say in every write, whoever makes it."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import NamedTuple

from doxa.store.log.commits import Change
from doxa.store.views.entailment import Entailed
from doxa.txn.draft import Draft, Edit, Origin
from doxa.txn.erasure import Erasure
from doxa.txn.expiry import Expiry


class Policy(NamedTuple):
    """The hooks that one feature needs. A write runs the first four in order. Each may refuse."""

    revise: Callable[[Draft, Edit], Edit] = lambda draft, edit: edit
    """Takes an edit that is authorised, and returns the one to make in its place."""
    check: Callable[[Draft, Origin, Change, Entailed], None] = lambda *_: None
    """Sees what an edit changes and entails, before it is applied."""
    judge: Callable[[Draft], None] = lambda draft: None
    """Sees the draft with its edits applied, before the search for clashes and broken shapes."""
    finish: Callable[[Draft], None] = lambda draft: None
    """Sees a draft that has passed the gate, and may keep records with it."""
    erase: Callable[[Draft, Erasure], None] = lambda draft, erasure: None
    """Takes what is being erased out of the feature's records."""
    expire: Callable[[Expiry], None] = lambda expiry: None
    """Removes the feature's records that have had their time. Later features go first."""


def policies_of(draft: Draft) -> tuple[Policy, ...]:
    return load_policies(draft.replica.context.policies)


@cache
def load_policies(modules: tuple[str, ...]) -> tuple[Policy, ...]:
    """On the first write or trial, so that a child that only reads imports none."""
    return tuple(import_module(name).POLICY for name in modules)
