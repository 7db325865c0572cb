"""The packs that a catalog names, and the rules that they hold."""

from functools import lru_cache

from doxa.access.graphs import Catalog
from doxa.packs.ontology import Ontology
from doxa.packs.pack import Pack
from doxa.reasoner.pack_rules import parse_rule
from doxa.reasoner.rules import Rule
from doxa.store.log.commits import Record
from doxa.store.log.log import Log

_KIND = "pack"


def pack_record(pack: Pack) -> Record:
    return Record(_KIND, pack.digest, {"name": pack.name, "files": dict(pack.files)})


class PackCache:
    """Every version of every pack stays in the log, under its digest."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._packs: dict[str, Pack] = {}
        self._ontologies: dict[tuple[str, ...], Ontology] = {}

    def add(self, pack: Pack) -> None:
        """Make known a pack that is being installed, and so is not in the log yet."""
        self._packs[pack.digest] = pack

    def ontology(self, catalog: Catalog) -> Ontology:
        if (digests := catalog.pack_digests) not in self._ontologies:
            self._ontologies[digests] = Ontology(map(self._pack, digests))
        return self._ontologies[digests]

    def _pack(self, digest: str) -> Pack:
        if digest not in self._packs:
            record = self._log.record(_KIND, digest)
            assert record is not None
            self._packs[digest] = Pack(**record.body)
        return self._packs[digest]


@lru_cache(maxsize=16)
def rules_of(ontology: Ontology) -> tuple[Rule, ...]:
    rules: list[Rule] = []
    for pack in ontology.packs.values():
        for name, text in pack.folder("rules", ".rq").items():
            prefixes = {**ontology.prefixes, **pack.prefixes}
            rules += parse_rule(f"{pack.name}/{name}", text, prefixes)
    return tuple(rules)
