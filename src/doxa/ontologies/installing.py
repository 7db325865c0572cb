"""Install a pack, as one commit."""

from typing import Any

from doxa.access.graphs import CATALOG, pack_graph
from doxa.access.speakers import Tier
from doxa.commit.draft import Draft, Edit, Origin
from doxa.commit.pipeline import stage
from doxa.graphs.updates import contents
from doxa.ontologies.vetting import vet
from doxa.packs.pack import Pack
from doxa.rdf.terms import literal
from doxa.rdf.vocabulary import DOXA
from doxa.reasoner.profile import limitations
from doxa.views.installed import pack_record


def install(draft: Draft, pack: Pack) -> dict[str, Any]:
    """Refused if stored data breaks the new shapes. The same version again changes nothing."""
    draft.speaker.require(Tier.ADMIN, "install an ontology")
    summary = {"name": pack.name, "digest": pack.digest}
    if draft.ontology.packs.get(pack.name) == pack:
        return summary | {"changed": False, "warnings": []}
    warnings = vet(pack, draft.ontology, draft.settings)

    graph = pack_graph(pack.name)
    draft.replica.surroundings.shelf.offer(pack)
    draft.keep(pack_record(pack))
    entry = (graph, DOXA.packDigest, literal(pack.digest), CATALOG)
    quads = [entry, *((*triple, graph) for triple in pack.vocabulary)]
    stage(draft, Edit(Origin.PACK, add=quads, remove=contents(draft, graph, with_entry=True)))
    warnings += limitations(pack.vocabulary, draft.ontology.prefixes)
    return summary | {"changed": True, "warnings": warnings}
