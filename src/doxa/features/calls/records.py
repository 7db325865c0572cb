"""A call as the log keeps it. This is a stored format.

Beside each call stand two marks, whose kinds name its status and its run, for lists to go by.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, Self, cast

from doxa.errors import NotFound
from doxa.features.actions.audit import described
from doxa.features.actions.results import VERDICT
from doxa.features.calls import results
from doxa.features.calls.results import Event, Status
from doxa.rdf.json_text import for_display
from doxa.rdf.terms import Term
from doxa.store.log.commits import Record, timestamp
from doxa.store.views.reading import Reading
from doxa.txn.draft import Draft

CALL = "call"
OPEN = ("held", "unknown")
"""A call with either status counts against every limit."""


def of_status(status: Status) -> str:
    """The clock alone can make a held call unknown, so the two have one kind of mark."""
    return f"call-{'open' if status in OPEN else status}"


def of_run(run: str) -> str:
    return f"call-in-{run}"


@dataclass
class Call:
    id: str
    """That of its first verdict."""
    speaker: str
    run: str | None
    tool: str | None
    by_run_token: bool
    verdict: str = ""
    """The id of its latest verdict, and so of its hold."""
    kind: Term | None = None
    lookup: bool = False
    shadow: bool = False
    history: list[Event] = field(default_factory=list)
    expires: str | None = None
    """When it becomes unknown, if it is still held."""
    result: str | None = None
    """As JSON."""
    error: str | None = None
    reason: str | None = None
    warnings: list[str] = field(default_factory=list)
    action_id: str | None = None

    @classmethod
    def find(cls, reading: Reading, id: str) -> Self:
        """A user sees their own calls, a run's token its run's, and admins and agents all."""
        speaker, record = reading.speaker, reading.log.record(CALL, id) if id.isalnum() else None
        call = record and cls(**record.body)
        is_visible = call and (speaker.is_staff or (speaker.id and speaker.id == call.speaker))
        if not call or not is_visible or speaker.run not in (None, call.run):
            raise NotFound("unknown-call", f"There is no call {id!r}. GET /calls lists them.")
        if call.status == "held" and call.expires and call.expires < timestamp(reading.now):
            call.history.append({"status": "unknown", "time": call.expires, "by": None})
        return call

    @property
    def status(self) -> Status:
        return self.history[-1]["status"]

    def become(self, draft: Draft, status: Status, mark: Any = None) -> None:
        """Keep the call with its new status. `mark` is for the list of calls with that status."""
        if self.history:
            draft.keep(Record(of_status(self.status), self.id, None))
        elif self.run:
            draft.keep(Record(of_run(self.run), self.id, {}, self.speaker))
        if not self.history or status != self.status:
            by = draft.speaker.id or None
            self.history.append({"status": status, "time": draft.stamp, "by": by})
        if status in OPEN:
            mark = {"expires": self.expires if status == "held" else ""}
        draft.keep(Record(of_status(status), self.id, mark or {}, self.speaker))
        draft.keep(Record(CALL, self.id, asdict(self), self.speaker, self.history[0]["time"]))

    def stored_verdict(self, reading: Reading) -> Record:
        """It may have been given in this very draft."""
        fresh = reading.records if isinstance(reading, Draft) else []
        found = next((r for r in fresh if r[:2] == (VERDICT, self.verdict)), None)
        if not (found := found or reading.log.record(VERDICT, self.verdict)):
            raise NotFound("unknown-call", f"The call {self.id} is no longer kept.")
        return found

    def as_json(self, reading: Reading) -> results.Call:
        verdict = described(self.stored_verdict(reading))
        action = verdict["action"] if isinstance(verdict["action"], dict) else {}
        if self.status != "waiting":
            verdict.pop("approval", None)
        said = {
            **verdict,
            "summary": self._summary(verdict["summary"]),
            "committed": self.action_id is not None,
            "warnings": list(dict.fromkeys([*verdict["warnings"], *self.warnings])),
            "time": self.history[0]["time"],
            "arguments": {k: v for k, v in action.items() if k[:1] != "@"},
            "call": self.id,
            "status": self.status,
            **{key: getattr(self, key) for key in ("run", "tool", "lookup", "shadow", "history")},
        }
        return cast(results.Call, said | dict(self._outcome()))

    def _summary(self, of_verdict: str) -> str:
        if self.status not in ("declined", "withdrawn"):
            return of_verdict
        return f"The call was {self.status}, and its tool did not run. {self.reason or ''}".strip()

    def _outcome(self) -> Iterator[tuple[str, Any]]:
        if self.result is not None:
            yield "result", for_display(self.result)
        for key in "error", "reason", "action_id":
            if text := getattr(self, key):
                yield key, text
