"""One ontology pack, as the text of its files."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path, PurePath, PurePosixPath

import pyoxigraph as ox

from doxa.errors import BadInput, NotFound
from doxa.rdf.graph import Graph, objects
from doxa.rdf.terms import Term, Triple, from_quad, is_blank, is_literal
from doxa.rdf.vocabulary import DOXA, RDF, SH

MEMORY = "memory"
"""The pack that every store has."""

SPARQL_FOLDERS = {"rules": ".rq", "effects": ".ru", "queries": ".rq"}
"""Each with the suffix of its files."""

_PACKAGE = Path(__file__).parent.parent
# A wheel holds `ontology/` and `queries/` inside the package; a checkout, at its top.
SHIPPED = _PACKAGE if (_PACKAGE / "ontology").is_dir() else _PACKAGE.parent.parent

_SAMPLE_SUFFIXES = (".ttl", ".trig", ".nt", ".nq")
_SUFFIXES = {".ttl", ".trig", ".rq", ".ru", ".json", ".jsonld"}
# Read only so that install can say that they would have no effect.
_SUFFIXES |= {".nt", ".nq", ".n3", ".owl", ".rdf", ".shacl", ".sparql"}


@dataclass(frozen=True)
class Pack:
    name: str
    files: Mapping[str, str]
    """Text by path within the pack, such as `rules/is-leaf.rq`."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w.-]*", self.name, re.ASCII):
            raise BadInput(
                "bad-pack", f"Name the pack {self.name!r} with letters, digits, '_', '.' and '-'."
            )
        # However an editor saved the files, it is the same pack, with the same digest.
        clean = {p: re.sub(r"\r\n?", "\n", t.lstrip("\ufeff")) for p, t in self.files.items()}
        object.__setattr__(self, "files", clean)

    @cached_property
    def digest(self) -> str:
        content = json.dumps([self.name, sorted(self.files.items())])
        return f"sha256:{hashlib.sha256(content.encode()).hexdigest()}"

    def folder(self, name: str, suffix: str) -> dict[str, str]:
        """The text of each file in one folder, by its name without the suffix."""
        paths = ((PurePosixPath(path), text) for path, text in sorted(self.files.items()))
        return {
            path.stem: text
            for path, text in paths
            if path.parent == PurePosixPath(name) and path.suffix.lower() == suffix
        }

    def example_actions(self, verdict: str) -> dict[PurePosixPath, str]:
        """The text of each action that the pack files under `conforming`, or under `refused`."""
        return {
            path: self.files[str(path)]
            for path in map(PurePosixPath, sorted(self.files))
            if path.is_relative_to(f"examples/{verdict}")
            and path.suffix.lower() in (".json", ".jsonld")
        }

    @property
    def graph(self) -> Graph:
        """All that the top-level Turtle files say."""
        return self._parsed[0]

    @property
    def prefixes(self) -> Mapping[str, str]:
        return self._parsed[1]

    @property
    def files_by_subject(self) -> Mapping[Term, str]:
        """Where each node is described, for a message: `refunds/shapes.ttl`."""
        return {subject: " or ".join(files) for subject, files in self._parsed[2].items()}

    @cached_property
    def vocabulary(self) -> list[Triple]:
        """What goes into the store: the pack's graph, less its shapes and final states."""
        constraints = [t for t in self.graph if t[1] in SH or (t[1] == RDF.type and t[2] in SH)]
        constraints += self.graph.match(None, DOXA.finalWhen, None)
        left_out = set(constraints)
        for s, _, o in constraints:
            left_out.update(self._nested(s), self._nested(o))
        return [triple for triple in self.graph if triple not in left_out]

    def _nested(self, node: Term) -> Iterator[Triple]:
        """What is said of a blank node and, if it starts a list, of the other cells."""
        pending, seen = [node], set()
        while pending:
            if is_blank(cell := pending.pop()) and cell not in seen:
                seen.add(cell)
                yield from self.graph.match(cell, None, None)
                pending += objects(self.graph, cell, RDF.rest)

    @cached_property
    def _parsed(self) -> tuple[Graph, dict[str, str], dict[Term, dict[str, None]]]:
        graph, prefixes = Graph(), {}
        places = defaultdict[Term, dict[str, None]](dict)
        blanks: dict[tuple[str, Term], Term] = {}

        def stable(file: str, term: Term) -> Term:
            """The same label in every process, so that reports and proofs can be compared."""
            if not is_blank(term):
                return term
            return blanks.setdefault((file, term), f"_:p{self.digest[-12:]}n{len(blanks)}")

        for file, text in self.folder(".", ".ttl").items():
            parser = ox.parse(text, ox.RdfFormat.TURTLE, base_iri=f"urn:doxa:pack:{self.name}/")
            place = f"{self.name}/{file}.ttl"
            try:
                for s, p, o, _ in map(from_quad, parser):
                    if " " in o and not is_literal(o):
                        raise SyntaxError("A triple term cannot be stored. Use rdf:Statement.")
                    places[stable(file, s)][place] = None
                    graph.add((stable(file, s), p, stable(file, o)))
            except SyntaxError as error:
                raise BadInput("bad-pack", f"{place}: {error.msg}") from None
            prefixes.update(parser.prefixes)
        return graph, prefixes, places


def shipped_packs() -> list[str]:
    return sorted(path.name for path in (SHIPPED / "ontology").iterdir() if path.is_dir())


def read_pack(source: str | PathLike[str]) -> Pack:
    """Read a shipped pack by its name, or any pack from its folder."""
    folder = _folder_of(source)
    files = dict(_read_files(folder, folder))
    if folder == SHIPPED / "ontology" / MEMORY:
        files.update(_read_files(SHIPPED / "queries", SHIPPED))
    return Pack(folder.name, files)


def pack_name(source: str | PathLike[str]) -> str:
    """Given the name itself, or the path of the pack's folder, which may be gone."""
    is_name = isinstance(source, str) and "/" not in source and source not in (".", "..")
    return str(source) if is_name else Path(source).resolve().name


def is_sample(path: PurePath) -> bool:
    """Whether a path within a pack holds sample data."""
    return path.parent.parts == ("examples",) and path.suffix.lower() in _SAMPLE_SUFFIXES


def sample_files(source: str | PathLike[str]) -> list[Path]:
    folder = _folder_of(source)
    return sorted(file for file in folder.glob("*/*") if is_sample(file.relative_to(folder)))


def _folder_of(source: str | PathLike[str]) -> Path:
    shipped = isinstance(source, str) and source in shipped_packs()
    folder = SHIPPED / "ontology" / source if shipped else Path(source).resolve()
    if not folder.is_dir():
        raise NotFound(
            "unknown-pack",
            f"{source} is neither a folder nor a shipped pack ({', '.join(shipped_packs())}).",
        )
    return folder


def _read_files(folder: Path, root: Path) -> Iterator[tuple[str, str]]:
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(root)
        hidden = any(part.startswith(".") for part in name.parts)
        if path.is_file() and path.suffix.lower() in _SUFFIXES and not hidden:
            try:
                yield name.as_posix(), path.read_text(encoding="utf-8-sig")
            except UnicodeDecodeError:
                raise BadInput("bad-pack", f"{path} is not UTF-8 text. Save it as UTF-8.") from None
