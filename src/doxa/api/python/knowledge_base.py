"""Doxa in a Python program. Every public name here is kept in later releases."""

import copy
import json
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self, cast

from doxa import features
from doxa.access.speakers import Caller
from doxa.api.opening import open_store
from doxa.api.python.guard import Guarding
from doxa.api.python.local_calls import LocalCalls
from doxa.api.python.local_history import LocalHistory
from doxa.api.python.local_recall import LocalRecall
from doxa.api.python.rows import ACCEPT, Answer, as_dataframe, by_name, plain_table, read_answer
from doxa.features.actions import audit, submitting, trials
from doxa.features.actions.audit import Selection
from doxa.features.actions.results import Replay, StoredVerdict, Verdict
from doxa.features.approvals import approvals
from doxa.features.approvals.results import Declined
from doxa.features.beliefs import history, snapshots, states
from doxa.features.beliefs.results import Commit, Difference, Snapshot, Stale
from doxa.features.changes import waiting
from doxa.features.changes.results import Changes
from doxa.features.graphs import exporting, loading, queries, reasons, updates
from doxa.features.graphs.loading import Load
from doxa.features.graphs.queries import Sparql
from doxa.features.graphs.results import Changed, Explanation, Inconsistencies, Loaded
from doxa.features.ontologies import drift, installing, removing
from doxa.features.ontologies.examples import try_alone
from doxa.features.ontologies.prompt import as_markdown
from doxa.features.ontologies.results import Installed, Uninstalled
from doxa.features.records import fetching, importing
from doxa.features.records.importing import Import
from doxa.features.records.literals import Spelling
from doxa.features.records.results import Imported
from doxa.features.records.sources import RecordSource, batches_of
from doxa.features.reports import reporting
from doxa.features.reports.inputs import ReportRequest
from doxa.features.reports.results import ShapeReport
from doxa.packs.pack import pack_name, read_pack
from doxa.packs.results import Schema
from doxa.rdf.formats import Format, Source
from doxa.rdf.terms import given_iri
from doxa.results import JsonLd
from doxa.settings import Settings
from doxa.store.views.schema import read_schema

if TYPE_CHECKING:
    import pandas


class KnowledgeBase(LocalCalls, LocalHistory, LocalRecall, Guarding):
    """A store in a folder, which is made if it is absent. Safe to share between threads.

    Calls are the operator's, who may do everything; `speaking_as` gives a speaker's view. Keyword
    arguments are settings, and win over `DOXA_*` variables. A refusal is a `DoxaError`.
    """

    def __init__(self, data: str | PathLike[str] = "doxa-data", **settings: Any) -> None:
        self._session = open_store(Path(data), Settings.from_environment(**settings), serving=True)

    def close(self) -> None:
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def speaking_as(self, speaker: str | None) -> Self:
        """The same store as a Person sees it, or as an anonymous caller does for None."""
        return self._using(caller=Caller(speaker))

    def at(self, when: int | str) -> Self:
        """The same store, read-only, as it was at a commit, a snapshot or a time."""
        return self._using(at=str(when))

    @property
    def commit(self) -> int:
        """The number of the latest commit."""
        return self._session.engine.commit

    def load(
        self,
        *files: str | PathLike[str],
        graph: str | None = None,
        visibility: str | None = None,
        format: str | None = None,
        replace: bool = False,
        lenient: bool = False,
        strict: bool = False,
    ) -> Loaded:
        """Load files as one commit. Counts what was `read`, `added`, `removed` and `inferred`,
        and lists `warnings`."""
        known = Format.named(format) if format else None
        sources = tuple(Source.of_file(Path(file), known) for file in files)
        name = given_iri(graph, "graph") if graph else None
        return loading.commit_load(
            self._session, Load(sources, name, visibility, replace, lenient, strict)
        )

    def import_records(
        self,
        sources: Mapping[str, RecordSource] | Iterable[tuple[str, RecordSource]],
        *,
        database: str | None = None,
        graph: str | None = None,
        visibility: str | None = None,
        sync: bool = False,
        dry_run: bool = False,
        lenient: bool = False,
        date_order: str | None = None,
        decimal_mark: str | None = None,
    ) -> Imported:
        """Import each class's source, as one commit: a file, or an iterable of dicts. Given a
        `database` URL, a `str` is a table or a SELECT. Counts the records `added`, `changed`,
        `unchanged`, `removed` and `skipped`, and lists `faults` and `warnings`."""
        name = given_iri(graph, "graph") if graph else None
        options = name, visibility, sync, dry_run, lenient, Spelling(date_order, decimal_mark)
        pairs = sources.items() if isinstance(sources, Mapping) else sources
        with batches_of(pairs, database, self._session.settings) as batches:
            return importing.run_import(self._session, Import(batches, *options))

    def record(self, kind: str, /, *key: object) -> dict[str, Any]:
        """One record as it came in, by its class and the parts of its key."""
        return self._session.read(fetching.fetch, kind, list(map(str, key)))

    def query(self, text: str, *, infer: bool = True) -> Any:
        """A bool for ASK, rows of pyoxigraph terms by name for SELECT, and otherwise triples."""
        return by_name(self._answer(text, infer))

    def rows(self, text: str, *, infer: bool = True) -> list[dict[str, Any]]:
        """The rows of a SELECT as plain values by name. A record is its id, and unbound is None."""
        return list(by_name(plain_table(self._answer(text, infer))))

    def dataframe(self, text: str, *, infer: bool = True) -> "pandas.DataFrame":
        """The same values as `rows`, in columns that round none. Needs the extra `pandas`."""
        return as_dataframe(*plain_table(self._answer(text, infer)))

    def update(self, text: str) -> Changed:
        """Run a SPARQL update as one commit. Counts the quads `added` and `removed`, and lists
        `warnings` if there are any."""
        return updates.submit(self._session, Sparql(text))

    def export(
        self,
        output: IO[bytes],
        *,
        format: str = "nquads",
        graph: str | None = None,
        inferred: bool = False,
    ) -> None:
        name = given_iri(graph, "graph") if graph else None
        output.writelines(
            exporting.export(self._session, Format.named(format), name, inferred).chunks()
        )

    def explain(self, s: str, p: str, o: str) -> Explanation:
        """Whether a triple holds, with its proof. Terms are N-Triples or prefixed names."""
        return self._session.read(reasons.explain, s, p, o)

    def inconsistencies(self, offset: int = 0) -> Inconsistencies:
        """The `count` of clashes that stand, and a page of `clashes` with their proofs."""
        return self._session.read(reasons.inconsistencies, offset)

    def report(
        self,
        *files: str | PathLike[str],
        shapes: str | PathLike[str] | Iterable[str | PathLike[str]] = (),
        graph: str | None = None,
        lenient: bool = False,
        turtle: bool = False,
    ) -> ShapeReport:
        """Judge files, or the stored data, and change nothing. `shapes` are files or packs, and by
        default the installed packs. Gives `conforms`, `counts` by shape, and all `results`."""
        several = [shapes] if isinstance(shapes, str | PathLike) else shapes
        request = ReportRequest.of_paths(files, several, graph, lenient, turtle)
        return cast(ShapeReport, json.loads(reporting.report(self._session, request).read()))

    def install(self, pack: str | PathLike[str]) -> Installed:
        """Install a shipped pack by its name, or any pack from its folder."""
        return self._session.write(installing.install, read_pack(pack))

    def uninstall(self, pack: str | PathLike[str]) -> Uninstalled:
        """Remove an installed pack that no other needs, by its name or folder. Its data stays."""
        return self._session.write(removing.uninstall, pack_name(pack))

    def check(
        self, pack: str | PathLike[str], *beside: str | PathLike[str]
    ) -> dict[str, list[str]]:
        """Try a pack on its examples, `beside` those that it builds on, and then on this store's
        data and past actions. Lists what is `confirmed`, `warnings` and `problems`."""
        tried = read_pack(pack)
        alone = try_alone(
            tried, map(read_pack, beside), self._session.settings, features.modules("policies")
        )
        return vars(alone + self._session.read(drift.try_on_store, tried))

    def schema(self, pack: str | None = None) -> Schema:
        """What the installed packs define, or one of them, with a JSON Schema for each action."""
        return self._session.read(read_schema, pack)

    def prompt(self, pack: str | None = None) -> str:
        """The schema as short Markdown, for a model."""
        return as_markdown(self.schema(pack))

    def validate(self, action: Mapping[str, Any] | str) -> Verdict:
        """Judge an action, or its JSON, and change no data. Returns the verdict."""
        return submitting.validate(self._session, action)

    def propose(
        self, action: Mapping[str, Any] | str, *, idempotency_key: str | None = None
    ) -> Verdict:
        """Judge an action, and commit its effects if it conforms. Returns the verdict."""
        return submitting.propose(self._session.using(idempotency_key=idempotency_key), action)

    def verdicts(self, *, limit: int = 100, offset: int = 0) -> list[StoredVerdict]:
        """The latest first, each with its `action` as proposed."""
        return self._session.read(audit.page, Selection(), limit, offset)

    def replay(self, verdict: str, *, current_shapes: bool = False) -> Replay:
        """Judge a verdict's action again, given its id. Reports if the result is the `same`."""
        return self._session.read(trials.replay, verdict, current_shapes)

    def approvals(self, *, limit: int = 100, offset: int = 0) -> list[StoredVerdict]:
        """The verdicts of the actions that wait for approval."""
        return self._session.read(approvals.waiting, limit, offset)

    def settle(
        self, approval: str, *, approve: bool, reason: str | None = None
    ) -> Verdict | Declined:
        """Decline an action that waits, or have it judged again and committed."""
        return approvals.settle(self._session, approval, approve, reason)

    def beliefs(self) -> JsonLd:
        """The speaker's belief state, as JSON-LD."""
        return self._session.read(states.read, None)

    def restore_beliefs(self, document: JsonLd) -> JsonLd:
        """Put back a belief state that `beliefs` gave. Returns the state that results."""
        return self._session.write(states.restore, json.dumps(document).encode(), None)

    def forget_beliefs(self) -> None:
        self._session.write(states.forget, None)

    def stale_beliefs(self) -> Stale:
        """The `stale` facts of the speaker's view, and those `derived` only from them."""
        return self._session.read(states.stale, None)

    def snapshot(self, name: str, *, graph: str | None = None) -> Snapshot:
        """Freeze the speaker's view, or one graph. Reports its named `graph` and its `commit`."""
        return self._session.write(snapshots.take, name, graph)

    def snapshots(self) -> list[Snapshot]:
        return self._session.read(snapshots.listing, None)

    def delete_snapshot(self, name: str) -> None:
        self._session.write(snapshots.delete, name)

    def diff(
        self,
        start: int | str | None = None,
        end: int | str | None = None,
        *,
        graph: str | None = None,
    ) -> Difference:
        """Triples `added` and `removed` since a commit, snapshot or time, up to another or now.

        Without `start`, by one commit. With `graph`, only those that it asserts.
        """
        first, last = (None if when is None else str(when) for when in (start, end))
        return self._session.read(history.diff, first, last, graph)

    def commits(self, *, before: int | None = None, limit: int = 100) -> list[Commit]:
        """The latest first."""
        return self._session.read(history.commits, before, limit)

    def changes(self, after: int | None = None, *, wait: float = 0, limit: int = 100) -> Changes:
        """What the view gained and lost in each commit `after` one, or from now on. If there is
        nothing yet, it can `wait` some seconds. Give `next` as `after` to go on."""
        return waiting.changes(self._session, after, wait=wait, limit=limit)

    def _answer(self, text: str, infer: bool) -> Answer:
        document = self._session.read(queries.answer, Sparql(text, infer=infer), ACCEPT)
        return read_answer(document.media_type, document.read())

    def _using(self, **changes: Any) -> Self:
        other = copy.copy(self)
        other._session = self._session.using(**changes)
        return other
