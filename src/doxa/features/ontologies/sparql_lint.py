"""Faults in a pack's rules, effects and queries, and in the names that any of its SPARQL uses."""

from collections.abc import Callable, Iterator
from difflib import get_close_matches
from functools import partial
from itertools import pairwise

from doxa import sparql
from doxa.errors import BadInput, DoxaError
from doxa.packs import terms
from doxa.packs.action_classes import action_classes
from doxa.packs.canned import OF_A_PATH, queries_of
from doxa.packs.ontology import Ontology
from doxa.packs.pack import SPARQL_FOLDERS, Pack
from doxa.rdf.graph import holds
from doxa.rdf.terms import is_literal, literal, text_of
from doxa.rdf.vocabulary import DOXA, SH, nearest_to
from doxa.reasoner.pack_rules import parse_rule
from doxa.settings import Settings
from doxa.shacl.report import show
from doxa.sparql.algebra import UNREPEATABLE, Bind, Tree, Values, find, functions_in, variables_in
from doxa.sparql.tokens import tokenize

_CLOCK = dict.fromkeys(("now", "today"), literal(""))


def problems(pack: Pack, ontology: Ontology, settings: Settings) -> Iterator[str]:
    for place, check in _Checks(pack, ontology, settings):
        try:
            check()
        except DoxaError as fault:
            yield fault.detail if fault.detail.startswith(place) else f"{place}: {fault.detail}"
    files = ((place, text) for place, _, _, text in _files(pack))
    for place, text in (*files, *_constraints(pack)):
        for prefix, name in _undeclared_names(text):
            if prefix == "doxa" and DOXA[name] not in terms.KNOWN:
                nearest = nearest_to(DOXA[name], terms.KNOWN)
                advice = f"; the nearest name is {show(nearest)}" if nearest else ""
                yield f"{place}: doxa:{name} means nothing to Doxa{advice}."
    if pack.prefixes.get("doxa", str(DOXA)) != str(DOXA):
        yield f"{pack.name}: Doxa would ignore its doxa: terms. Write @prefix doxa: <{DOXA}> ."
    for other in ontology.packs.values():
        yield from _misread_constraints(other, ontology)


def warnings(pack: Pack, ontology: Ontology) -> Iterator[str]:
    for other in ontology.packs.values():
        for prefix, base in other.prefixes.items():
            if prefix and prefix in pack.prefixes and base != ontology.prefixes[prefix]:
                yield (
                    f"{other.name}: in requests, {prefix}: means <{ontology.prefixes[prefix]}> "
                    f"and not <{base}>. Give each namespace a prefix of its own."
                )


class _Checks:
    """Each file's place, and a call that raises if the file could not run."""

    def __init__(self, pack: Pack, ontology: Ontology, settings: Settings) -> None:
        self._pack, self._ontology, self._settings = pack, ontology, settings
        self._prefixes = {**ontology.prefixes, **pack.prefixes}

    def __iter__(self) -> Iterator[tuple[str, Callable[[], None]]]:
        pack = self._pack
        checks = {"rules": self._rule, "effects": self._effect, "queries": self._query}
        for place, folder, name, text in _files(pack):
            yield place, partial(checks[folder], name, text)
        for kind, _, ask in pack.graph.match(None, DOXA.recognisedBy, None):
            place = f"{pack.files_by_subject[kind]}: {show(kind, self._prefixes)}"
            yield place, partial(self._recogniser, text_of(ask))

    def _rule(self, name: str, text: str) -> None:
        parse_rule(f"{self._pack.name}/{name}", text, self._prefixes)

    def _effect(self, name: str, text: str) -> None:
        classes = action_classes(self._ontology).values()
        names = [action.name for action in classes if action.pack == self._pack.name]
        if name not in names:
            nearest = get_close_matches(name, names, n=1, cutoff=0.5)
            advice = f"; the nearest name is {nearest[0]}" if nearest else ""
            raise _fault(f"it is named after none of the pack's action classes{advice}")
        for operation in sparql.parse_update(text, self._settings, prefixes=self._prefixes):
            if not isinstance(operation, sparql.Modify):
                raise _fault("an effect may only INSERT and DELETE")
            if operation.where:
                _require_repeatable(operation.where.tree)
                _require_unassigned(operation.where.tree)

    def _query(self, name: str, text: str) -> None:
        alone = Pack(self._pack.name, {f"queries/{name}.rq": text})
        canned, query = queries_of(alone, self._ontology)[name], self._parse(text)
        parameters = canned.parameters
        of_the_search = OF_A_PATH.keys() if canned.result == "path" else ()
        used = {*of_the_search, *(variable[1:] for variable in variables_in(query.tree))}
        if unused := sorted(parameters.keys() - used):
            raise _fault(f"it declares the parameter {unused[0]}, but never uses ${unused[0]}")
        sparql.bind(query, _CLOCK | dict.fromkeys(parameters, literal("")))

    def _recogniser(self, text: str) -> None:
        if self._parse(text).form != "ask":
            raise _fault("doxa:recognisedBy takes an ASK query")

    def _parse(self, text: str) -> sparql.Query:
        query = sparql.parse_query(text, self._settings, prefixes=self._prefixes)
        _require_repeatable(query.tree)
        return query


def _fault(reason: str) -> BadInput:
    return BadInput("bad-pack", f"{reason}.")


def _require_repeatable(tree: Tree) -> None:
    if used := sorted(functions_in(tree) & UNREPEATABLE - {"BNODE"}):
        remedy = "; write $now or $today" if used[0] == "NOW" else ""
        raise _fault(f"it uses {used[0]}(), so it could not be replayed{remedy}")


def _require_unassigned(tree: Tree) -> None:
    assigned = [bind.variable for bind in find(Bind, tree)]
    assigned += [variable for table in find(Values, tree) for variable in table.variables]
    for name in (*_CLOCK, "this", "speaker", "beliefs"):
        if f"?{name}" in assigned:
            raise _fault(f"${name} is given a value from outside, so AS and VALUES cannot set it")


def _files(pack: Pack) -> Iterator[tuple[str, str, str, str]]:
    """The place, folder, name and text of each."""
    for folder, suffix in SPARQL_FOLDERS.items():
        for name, text in pack.folder(folder, suffix).items():
            yield f"{pack.name}/{folder}/{name}{suffix}", folder, name, text


def _constraints(pack: Pack) -> Iterator[tuple[str, str]]:
    files = pack.files_by_subject
    for s, p, o in pack.graph:
        if p in (SH.select, SH.ask) and is_literal(o):
            yield files[s], text_of(o)


def _undeclared_names(text: str) -> list[tuple[str, str]]:
    """The prefix and local part of each name whose prefix the text does not declare itself."""
    tokens = list(tokenize(text, in_bulk=False))
    declared = {token.text for before, token in pairwise(tokens) if before.text == "PREFIX"}
    names = dict.fromkeys(token.text.partition(":") for token in tokens if token.kind == "name")
    return [(prefix, name) for prefix, _, name in names if f"{prefix}:" not in declared]


def _misread_constraints(pack: Pack, ontology: Ontology) -> Iterator[str]:
    """The gate has one meaning for each prefix, which may be another pack's."""
    taken = {p for p, base in pack.prefixes.items() if ontology.prefixes[p] != base}
    taken -= {p for p in taken if holds(pack.graph, None, SH.prefix, literal(p))}
    for place, text in _constraints(pack) if taken else ():
        for prefix in sorted(taken & {prefix for prefix, _ in _undeclared_names(text)}):
            yield (
                f"{place}: a constraint would read {prefix}: as <{ontology.prefixes[prefix]}>, "
                f"which took that prefix. Begin it with PREFIX {prefix}: <{pack.prefixes[prefix]}>."
            )
