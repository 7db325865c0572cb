"""What the store has, and a sync's sources no longer do."""

from collections.abc import Iterable, Iterator, Mapping

from doxa.errors import Invalid
from doxa.features.records.sheets import Sheet
from doxa.rdf.record_names import is_record
from doxa.rdf.terms import Quad, Term
from doxa.rdf.vocabulary import RDF
from doxa.shacl.report import Violation, show
from doxa.txn.draft import Draft


def missing_from(
    sheets: list[Sheet], draft: Draft, graph: Term, warnings: list[str]
) -> dict[Quad, str]:
    """The type of each stored record that is gone, with the names of its class's sources."""
    for sheet in sheets:
        if not (sheet.good or sheet.bad):
            raise Invalid(
                "empty-source",
                f"{sheet.name} has no records, so a sync would remove them all. "
                "Nothing was changed. Check the source.",
            )
    gone: dict[Quad, str] = {}
    for kind in dict.fromkeys(sheet.kind.term for sheet in sheets):
        own = [sheet for sheet in sheets if sheet.kind.term == kind]
        names = " or ".join(sheet.name for sheet in own)
        warnings += (
            f"There is no column for {field!r} in {names}, so its stored values stay. "
            "To clear them, sync with that column blank."
            for field in _dropped_columns(own, draft, graph)
        )
        if unnamed := [s for s in own if not all(row.entries and s.kind.key for row in s.bad)]:
            warnings.append(f"No record was removed, as a row of {unnamed[0].name} has no key.")
            continue
        rows = (row for sheet in sheets for row in (*sheet.good, *sheet.bad))
        entries = (entry for row in rows for entry in row.entries)
        typed = {e.node for e in entries if (e.node, RDF.type, kind) in e.triples}
        stored = draft.asserted(None, RDF.type, kind, graph)
        gone |= {quad: names for quad in stored if quad[0] not in typed and is_record(quad[0])}
    return gone


def _dropped_columns(sheets: list[Sheet], draft: Draft, graph: Term) -> Iterator[str]:
    kind = sheets[0].kind
    for path, field in kind.form.fields.items():
        if kind.key and all(sheet.columns and path not in sheet.columns for sheet in sheets):
            holders = (quad[0] for quad in draft.asserted(None, path, None, graph))
            if any(any(draft.asserted(node, RDF.type, kind.term, graph)) for node in holders):
                yield field.name


def refuse_removals(
    gone: Mapping[Quad, str], violations: Iterable[Violation], prefixes: Mapping[str, str]
) -> None:
    """Raise if one of the violations is a reference to a record that is gone."""
    sources = {quad[0]: names for quad, names in gone.items()}
    for v in violations:
        if v.value and v.value in sources:
            raise Invalid(
                "still-referenced",
                f"Nothing was imported. {show(v.value)} is no longer in {sources[v.value]}, but "
                f"{show(v.focus, prefixes)} refers to it, and so breaks {show(v.shape, prefixes)}. "
                "Sync both classes in one command.",
            )
