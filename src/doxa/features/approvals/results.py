"""Approvals, as callers get them."""

from typing import Literal, NotRequired

from doxa.features.actions.results import ApprovalStatus, StoredVerdict
from doxa.results import Result


class Approval(StoredVerdict):
    status: ApprovalStatus
    verdict: NotRequired[str | None]
    """The id of the verdict that an approval led to."""
    decided_by: NotRequired[str | None]
    reason: NotRequired[str]


class Declined(Result):
    id: str
    status: Literal["declined"]
    committed: bool
    reason: NotRequired[str]
