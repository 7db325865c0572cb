"""Install a pack, as one commit."""

from doxa.access.graphs import CATALOG, pack_graph
from doxa.access.speakers import Tier
from doxa.features.graphs.updates import contents
from doxa.features.ontologies.results import Installed
from doxa.features.ontologies.vetting import vet
from doxa.packs.pack import Pack
from doxa.rdf.terms import Quad, literal
from doxa.rdf.vocabulary import DOXA
from doxa.reasoner.profile import limitations
from doxa.store.views.installed import pack_record
from doxa.txn.draft import Draft, Edit, Origin
from doxa.txn.jobs import long_running
from doxa.txn.pipeline import stage


@long_running
def install(draft: Draft, pack: Pack) -> Installed:
    """Refused if stored data breaks the new shapes. The same version again changes nothing."""
    draft.speaker.require(Tier.ADMIN, "install an ontology")
    if draft.ontology.packs.get(pack.name) == pack:
        return {"name": pack.name, "digest": pack.digest, "changed": False, "warnings": []}
    warnings = vet(pack, draft.ontology, draft.settings)

    put(draft, pack)
    warnings += limitations(pack.vocabulary, draft.ontology.prefixes)
    return {"name": pack.name, "digest": pack.digest, "changed": True, "warnings": warnings}


def put(draft: Draft, *packs: Pack) -> None:
    """Stage packs that have been vetted, each in place of its earlier version."""
    added: list[Quad] = []
    removed: list[Quad] = []
    for pack in packs:
        graph = pack_graph(pack.name)
        draft.replica.context.packs.add(pack)
        draft.keep(pack_record(pack))
        added.append((graph, DOXA.packDigest, literal(pack.digest), CATALOG))
        added += [(*triple, graph) for triple in pack.vocabulary]
        removed += contents(draft, graph, with_entry=True)
    stage(draft, Edit(Origin.PACK, add=added, remove=removed))
