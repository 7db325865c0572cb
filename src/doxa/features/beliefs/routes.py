"""Beliefs, snapshots and history."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from doxa.features.beliefs import history, snapshots, states
from doxa.features.beliefs.results import Commit, DeletedSnapshot, Difference, Snapshot, Stale
from doxa.results import JsonLd
from doxa.web.context import RequestBody, RequestSession
from doxa.web.json_route import JsonRoute

router = APIRouter(tags=["beliefs"], route_class=JsonRoute)

Whose = Annotated[str | None, Query(description="Another speaker, for admins and agents.")]
_WHEN = "A snapshot's name or, for admins and agents, a commit's number or a time."
_DOCUMENT = {"schema": {"type": "object"}}


class SnapshotRequest(BaseModel, extra="forbid"):
    name: str = Field(description="Letters, digits, `_`, `.` and `-`, but not digits alone.")
    graph: str | None = Field(None, description="One graph to freeze, in place of the view.")


@router.get("/beliefs")
def read_beliefs(session: RequestSession, speaker: Whose = None) -> JsonLd:
    """Give the caller's belief state as JSON-LD."""
    return session.read(states.read, speaker)


@router.put(
    "/beliefs",
    openapi_extra={
        "requestBody": {
            "required": True,
            "content": {"application/json": _DOCUMENT, "application/ld+json": _DOCUMENT},
        }
    },
)
def restore_beliefs(
    session: RequestSession, document: RequestBody, speaker: Whose = None
) -> JsonLd:
    """Restore a document that `GET /beliefs` gave. Derived lists are worked out again."""
    return session.write(states.restore, document, speaker)


@router.delete("/beliefs")
def forget_beliefs(session: RequestSession, speaker: Whose = None) -> JsonLd:
    """Start afresh, and give the empty belief state. Snapshots keep what they hold."""
    return session.write(states.forget, speaker)


@router.get("/beliefs/stale")
def stale_beliefs(session: RequestSession, speaker: Whose = None) -> Stale:
    """List the facts that are older than their `doxa:maxAge`, and those that rest on them."""
    return session.read(states.stale, speaker)


@router.post("/snapshots")
def take_snapshot(session: RequestSession, request: SnapshotRequest) -> Snapshot:
    """Pin the latest commit, and freeze the caller's view or one graph as a named graph."""
    return session.write(snapshots.take, request.name, request.graph)


@router.get("/snapshots")
def list_snapshots(session: RequestSession, speaker: Whose = None) -> list[Snapshot]:
    """List the caller's snapshots, the earliest first."""
    return session.read(snapshots.listing, speaker)


@router.delete("/snapshots/{name}")
def delete_snapshot(session: RequestSession, name: str) -> DeletedSnapshot:
    """Delete a snapshot. An admin may name another speaker's as `speaker:name`."""
    session.write(snapshots.delete, name)
    return {"status": "deleted", "name": name}


@router.get("/diff")
def diff(
    session: RequestSession,
    start: Annotated[
        str | None, Query(alias="from", description=f"{_WHEN} One commit earlier, if left out.")
    ] = None,
    end: Annotated[str | None, Query(alias="to", description=f"{_WHEN} Now, if left out.")] = None,
    graph: Annotated[
        str | None, Query(description="Only what this graph asserts. For admins and agents.")
    ] = None,
) -> Difference:
    """List the triples that a view gained and lost between two moments, inferences included."""
    return session.read(history.diff, start, end, graph)


@router.get("/commits")
def list_commits(
    session: RequestSession,
    before: Annotated[int | None, Query(ge=1, description="List only earlier numbers.")] = None,
    limit: Annotated[int, Query(ge=1)] = 100,
) -> list[Commit]:
    """List commits, the latest first. Admins and agents only."""
    return session.read(history.commits, before, limit)
