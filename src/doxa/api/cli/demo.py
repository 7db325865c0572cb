"""What `doxa serve --demo` puts into a new store, and the requests that it suggests."""

import shlex
from collections.abc import Iterator

from doxa.features.entities import listing
from doxa.features.entities.listing import Selection
from doxa.features.entities.results import Entity
from doxa.features.graphs import loading
from doxa.features.graphs.loading import Load
from doxa.features.ontologies import installing
from doxa.packs.pack import MEMORY, read_pack, sample_files, shipped_packs
from doxa.rdf.formats import Source
from doxa.txn.session import Session

_AGENT = "scout"
_QUERY = "SELECT ?task ?first { ?task mem:waits_for ?first }"


def fill(session: Session) -> bool:
    """Install the shipped packs and their sample data, unless the store is in use already."""
    if session.engine.commit > 1:  # The first commit installs the memory pack.
        return False
    for name in shipped_packs():
        if name != MEMORY:
            session.write(installing.install, read_pack(name))
    samples = (file for name in shipped_packs() for file in sample_files(name))
    session.write(loading.load, Load(tuple(map(Source.of_file, samples)), strict=True))
    return True


def tour(session: Session, url: str) -> str:
    people = session.read(listing.page, Selection("Person"))
    speakers = ", ".join(sorted(map(_introduce, people)))
    lines = [f"Speakers: {speakers}.", f"In a browser: {url}/console"]
    for purpose, speaker, path, *options in _requests():
        command = ["curl", "-H", f"X-Speaker-Id: {speaker}", url + path, *options]
        lines += ["", f"# {purpose}", shlex.join(command)]
    return "\n".join(["", *lines, ""])


def _introduce(person: Entity) -> str:
    facts = person["properties"]
    tier = facts.get("role_enum") or facts.get("type_enum", "user")
    return f"{facts['speaker_id']} ({tier.lower()})"


def _requests() -> Iterator[tuple[str, ...]]:
    yield "Ask for what was inferred", _AGENT, "/sparql", "--data-urlencode", f"query={_QUERY}"
    yield "See why it holds", _AGENT, "/explain?s=e:load-van&p=mem:waits_for&o=e:book-van"
    yield "Read a private task as its owner", "ben", "/entities/buy-present"
    yield "To another user it does not exist", "cleo", "/entities/buy-present"
    for name in shipped_packs():
        for verdict in ("conforming", "refused"):
            examples = read_pack(name).folder(f"examples/{verdict}", ".jsonld")
            if examples:
                title = min(examples, key=lambda title: len(examples[title]))
                action = " ".join(examples[title].split())
                purpose = f"Judge an action of the {name} pack: {title} ({verdict})"
                yield purpose, _AGENT, "/actions/validate", "--json", action
