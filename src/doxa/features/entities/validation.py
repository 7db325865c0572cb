"""Check all shared data at once."""

from doxa.access.audiences import STAFF
from doxa.access.speakers import Tier
from doxa.features.entities.refusals import describe
from doxa.features.entities.results import Validity
from doxa.rdf.vocabulary import shorten
from doxa.reasoner.clashes import clashes_in
from doxa.store.views.reading import Reading
from doxa.txn.jobs import limited_by
from doxa.txn.shapes import gate_of


@limited_by("write_timeout")
def validate(reading: Reading) -> Validity:
    """The shapes that it breaks, and the clashes that loads have brought."""
    speaker, prefixes = reading.speaker, reading.ontology.prefixes
    # A caller who is nobody and names nobody has a credential that may speak as anyone.
    if speaker.id or speaker.name:
        speaker.require(Tier.AGENT, "validate the store")
    shared = reading.replica.view(STAFF)
    report = gate_of(reading.ontology).check_all(shared.as_written, reading.now)
    errors = [describe(violation, prefixes) for violation in report.violations]
    for clash in sorted(clashes_in(reading.replica.program, shared, STAFF)):
        facts = (" ".join(shorten(term, prefixes) for term in fact) for fact in clash.premises)
        errors.append(f"By rule {clash.rule}, these cannot all hold: {'; '.join(facts)}.")
    validity: Validity = {"valid": not errors, "errors": errors}
    if report.warnings:
        validity["warnings"] = [describe(warning, prefixes) for warning in report.warnings]
    return validity
