"""What the store has, and a sync's sources no longer do."""

from collections.abc import Iterable, Iterator, Mapping

from doxa.errors import Invalid
from doxa.features.records.sheets import Sheet
from doxa.features.records.stash import Stash
from doxa.rdf.record_names import is_record
from doxa.rdf.terms import Term
from doxa.rdf.vocabulary import RDF
from doxa.shacl.report import Violation, show
from doxa.txn.draft import Draft


def note_missing(sheets: list[Sheet], draft: Draft, graph: Term, stash: Stash) -> list[str]:
    """Tell the stash which stored records are gone. Returns warnings."""
    for sheet in sheets:
        if sheet.is_empty:
            raise Invalid(
                "empty-source",
                f"{sheet.name} has no records, so a sync would remove them all. "
                "Nothing was changed. Check the source.",
            )
    warnings: list[str] = []
    for kind in dict.fromkeys(sheet.kind.term for sheet in sheets):
        own = [sheet for sheet in sheets if sheet.kind.term == kind]
        names = " or ".join(sheet.name for sheet in own)
        with draft.resting_on(()):  # A warning is no reason for a loader to start again.
            warnings += (
                f"There is no column for {field!r} in {names}, so its stored values stay. "
                "To clear them, sync with that column blank."
                for field in _dropped_columns(own, draft, graph)
            )
        if unnamed := [sheet for sheet in own if sheet.has_unnamed_row]:
            warnings.append(f"No record was removed, as a row of {unnamed[0].name} has no key.")
            continue
        for node, *_ in draft.asserted(None, RDF.type, kind, graph):
            if is_record(node):
                stash.note_stored(node, kind, names)
    return warnings


def _dropped_columns(sheets: list[Sheet], draft: Draft, graph: Term) -> Iterator[str]:
    kind = sheets[0].kind
    for path, field in kind.form.fields.items():
        if kind.key and all(sheet.columns and path not in sheet.columns for sheet in sheets):
            holders = (quad[0] for quad in draft.asserted(None, path, None, graph))
            if any(any(draft.asserted(node, RDF.type, kind.term, graph)) for node in holders):
                yield field.name


def refuse_removals(
    stash: Stash, violations: Iterable[Violation], prefixes: Mapping[str, str]
) -> None:
    """Raise if one of the violations is a reference to a record that is gone."""
    for v in violations:
        if v.value and (sources := next(iter(stash.gone(v.value).values()), None)):
            raise Invalid(
                "still-referenced",
                f"Nothing was imported. {show(v.value)} is no longer in {sources}, but "
                f"{show(v.focus, prefixes)} refers to it, and so breaks {show(v.shape, prefixes)}. "
                "Sync both classes in one command.",
            )
