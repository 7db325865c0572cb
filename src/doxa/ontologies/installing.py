"""Install a pack, as one commit."""

from typing import Any

from doxa.access.graphs import CATALOG, pack_graph
from doxa.access.speakers import Tier
from doxa.commit.draft import Draft, Edit, Origin
from doxa.commit.pipeline import stage
from doxa.errors import Invalid
from doxa.graphs.updates import contents
from doxa.packs.ontology import Ontology
from doxa.packs.pack import MEMORY, Pack, read_pack
from doxa.rdf.terms import literal
from doxa.rdf.vocabulary import DOXA
from doxa.reasoner.profile import limitations
from doxa.views.installed import pack_record, rules_of


def install(draft: Draft, pack: Pack) -> dict[str, Any]:
    """Refused if stored data breaks the new shapes. The same version again changes nothing."""
    draft.speaker.require(Tier.ADMIN, "install an ontology")
    summary = {"name": pack.name, "digest": pack.digest}
    if draft.ontology.packs.get(pack.name) == pack:
        return summary | {"changed": False, "warnings": []}
    warnings = _vet(draft.ontology.including(pack), pack)

    graph = pack_graph(pack.name)
    draft.replica.surroundings.shelf.offer(pack)
    draft.keep(pack_record(pack))
    entry = (graph, DOXA.packDigest, literal(pack.digest), CATALOG)
    quads = [entry, *((*triple, graph) for triple in pack.vocabulary)]
    stage(draft, Edit(Origin.PACK, add=quads, remove=contents(draft, graph, with_entry=True)))
    warnings += limitations(pack.vocabulary, draft.view, draft.ontology.prefixes)
    return summary | {"changed": True, "warnings": warnings}


def _vet(ontology: Ontology, pack: Pack) -> list[str]:
    if pack.name == MEMORY:
        if pack != read_pack(MEMORY):
            raise Invalid("bad-pack", f"The pack {MEMORY} is Doxa's own. Give yours another name.")
        return []
    from doxa.gate import lint  # Imports rdflib, which is slow.

    rules_of(ontology)
    if problems := lint.problems(ontology.graph, ontology.prefixes):
        detail = f"The pack {pack.name} cannot be installed. {' '.join(problems)}"
        raise Invalid("bad-pack", detail, problems=problems)
    return lint.warnings(ontology.graph, ontology.prefixes)
