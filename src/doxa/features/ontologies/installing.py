"""Install a pack, as one commit."""

from doxa.access.speakers import Tier
from doxa.features.graphs.updates import stage_packs
from doxa.features.ontologies.results import Installed
from doxa.features.ontologies.vetting import vet
from doxa.packs.pack import Pack
from doxa.reasoner.limitations import limitations
from doxa.txn.draft import Draft
from doxa.txn.jobs import long_running
from doxa.txn.pipeline import judge


@long_running
def install(draft: Draft, pack: Pack) -> Installed:
    """Refused if stored data breaks the new shapes. The same version again changes nothing."""
    draft.speaker.require(Tier.ADMIN, "install an ontology")
    if draft.ontology.packs.get(pack.name) == pack:
        return {"name": pack.name, "digest": pack.digest, "changed": False, "warnings": []}
    warnings = vet(pack, draft.ontology, draft.settings)

    stage_packs(draft, pack)
    warnings += limitations(pack.vocabulary, draft.ontology.prefixes, draft.asserted)
    judge(draft)
    warnings += draft.warnings
    return {"name": pack.name, "digest": pack.digest, "changed": True, "warnings": warnings}
