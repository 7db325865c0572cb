"""Random speakers who make random writes, and a plain model of who may see what."""

import re

from tests.features.entities.support import create, link, patch, post, update

VISIBILITIES = ("public", "family", "private")
WORDS = ("apple", "birch", "cedar", "daisy")
NODES = [f"<urn:x:n{n}>" for n in range(4)]
CLASSES = [f"<urn:x:C{n}>" for n in range(3)]
PROPERTIES = [f"<urn:x:p{n}>" for n in range(3)]
AXIOMS = (
    "{p} rdfs:subPropertyOf {q}",
    "{p} owl:inverseOf {q}",
    "{p} a owl:TransitiveProperty",
    "{p} a owl:SymmetricProperty",
    "{p} a owl:FunctionalProperty",
    "{p} rdfs:domain {C}",
    "{p} rdfs:range {C}",
    "{C} rdfs:subClassOf {D}",
    "{C} owl:disjointWith {D}",
    "{x} owl:sameAs {y}",
    "{C} owl:onProperty {p} ; owl:someValuesFrom {D}",
    "<urn:x:about> rdfs:domain {C}",
    "mem:Task rdfs:subClassOf {C}",
    "mem:holds_up rdfs:subPropertyOf <urn:x:reach> . <urn:x:reach> a owl:TransitiveProperty",
)
PREFIXES = """
PREFIX e: <urn:doxa:entity:>
PREFIX mem: <urn:doxa:memory:>
PREFIX owl: <http://www.w3.org/2002/07/owl#>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
"""
RELATIONS = (
    ("Task", "blocks", "Task"),
    ("Task", "depends_on", "Task"),
    ("Project", "has_task", "Task"),
    ("Task", "assigned_to", "Person"),
    ("Person", "related_to", "Person"),
)


class Household:
    """Each write takes its speaker, and the entities and visibilities to choose among."""

    def __init__(self, server, random):
        self.server, self.random = server, random
        self.staff, self.users = ["root"], ["ann", "bob"]
        random.choice([self.staff, self.users]).append("cal")
        self.entities = {}
        """The type, owner and visibility of each."""
        self.graphs = {"urn:doxa:default": ("root", "public")}
        self.count = 0
        for name in self.speakers:
            role = {"role_enum": "admin"} if name == "root" else {}
            kind = "Agent" if name in self.staff[1:] else "Human"
            visibility = random.choice(VISIBILITIES)
            properties = {"name": name, "type_enum": kind, "visibility": visibility, **role}
            create(server.client(name), "Person", name, **properties)
            self.entities[name] = "Person", name, visibility

    @property
    def speakers(self):
        return self.staff + self.users

    # The model

    def allows(self, reader, owner, visibility):
        if visibility == "private":
            return reader == owner or reader in self.staff
        return visibility == "public" or reader is not None

    def seen_by(self, reader):
        return [id for id, (_, *home) in self.entities.items() if self.allows(reader, *home)]

    def shows(self, reader, s, o, graph):
        """Whether an asserted quad is part of a reader's view."""
        if graph.startswith("urn:doxa:beliefs:"):
            return graph == f"urn:doxa:beliefs:{reader}"
        if about := re.fullmatch(r"<urn:doxa:(?:entity:(\w+)|relation:(\w+):(\w+):.*)>", s):
            named = {*about.groups(), *re.findall(r"^<urn:doxa:entity:(\w+)>", o)}
            if not set(self.seen_by(reader)).issuperset(named & self.entities.keys()):
                return False
        if circle := re.fullmatch(r"urn:doxa:default:(family|staff|user:(\w+))", graph):
            visibility = "family" if circle[1] == "family" else "private"
            return self.allows(reader, circle[2] or "root", visibility)
        return graph.startswith("urn:doxa:graph:") or self.allows(reader, *self.graphs[graph])

    # Writes. Any may be refused.

    def live(self, steps):
        """Everyone writes, for any audience."""
        writes = [self.make] * 4 + [self.relate] * 5 + [self.load, self.believe, self.state] * 2
        writes += [self.reveal] * 3 + [self.reload, self.reword, self.delete, self.retract]
        for write in self.random.choices(writes, k=steps):
            speaker = self.random.choice(self.speakers)
            self._run(write, speaker, self.seen_by(speaker), VISIBILITIES)

    def whisper(self, steps, outsider):
        """Others write only what one reader may not see. Returns how many writes were accepted."""
        writes = [self.make, self.relate, self.load, self.believe] * 3 + [self.reword, self.delete]
        visibilities = VISIBILITIES[1:] if outsider is None else ["private"]
        accepted = 0
        for write in self.random.choices(writes, k=steps):
            speaker = self.random.choice([name for name in self.speakers if name != outsider])
            hidden = [id for id in self.seen_by(speaker) if id not in self.seen_by(outsider)]
            accepted += self._run(write, speaker, hidden, visibilities)
        return accepted

    def make(self, speaker, _, visibilities):
        kind, visibility = self.random.choice(["Task", "Task", "Project"]), self._any(visibilities)
        properties = {"name": self._text()}
        if kind == "Task":
            properties = {"title": self._text(), "status_enum": self._any(["open", "open", "done"])}
            seen = self.seen_by(speaker)
            for key, target in (
                ("project", "Project"),
                ("assignee", "Person"),
                ("blockers", "Task"),
            ):
                if (ids := self._of(target, seen)) and self.random.random() < 0.4:
                    properties[key] = ids[-2:] if key == "blockers" else self._any(ids)
        id = self.next_name()
        response = post(self.server.client(speaker), kind, id, visibility=visibility, **properties)
        if response.is_success:
            self.entities[id] = kind, speaker, visibility
        return response

    def relate(self, speaker, among, _):
        source, relation, target = self._any(RELATIONS)
        pools = self.random.sample([among, self.seen_by(speaker)], 2)
        ends = self._any(self._of(source, pools[0])), self._any(self._of(target, pools[1]))
        details = {"relation_type": "parent"} if relation == "related_to" else {}
        return link(self.server.client(speaker), ends[0], relation, ends[1], **details)

    def reveal(self, speaker, among, visibilities):
        id, visibility = self._any(self._writable(speaker, among)), self._any(visibilities)
        response = patch(self.server.client(speaker), id, visibility=visibility)
        if response.is_success:
            self.entities[id] = *self.entities[id][:2], visibility
        return response

    def reword(self, speaker, among, _):
        id = self._any(self._writable(speaker, among))
        return patch(self.server.client(speaker), id, tags=self._text().split())

    def delete(self, speaker, among, _):
        id = self._any([id for id in self._writable(speaker, among) if id not in self.speakers])
        response = self.server.client(speaker).delete(f"/entities/{id}")
        if response.is_success:
            del self.entities[id]
        return response

    def load(self, _, __, visibilities, graph=None):
        """An admin loads facts and axioms. A load goes through even where it clashes."""
        graph, visibility = graph or f"urn:x:{self.next_name()}", self._any(visibilities)
        lines = [self._axiom(), self._axiom(), *(self._fact("root") for _ in range(3))]
        response = self.server.client("root").put(
            "/store",
            params={"graph": graph, "visibility": visibility},
            content=PREFIXES + "".join(f"{line} .\n" for line in lines),
            headers={"Content-Type": "text/turtle"},
        )
        if response.is_success:
            self.graphs[graph] = "root", visibility
        return response

    def reload(self, speaker, among, visibilities):
        return self.load(speaker, among, visibilities, self._any(list(self.graphs)[1:], ""))

    def believe(self, speaker, *_):
        fact = self._axiom() if speaker == "root" else self._fact(speaker)
        text = f"INSERT DATA {{ GRAPH <urn:doxa:beliefs:{speaker}> {{ {fact} }} }}"
        return update(self.server.client(speaker), text)

    def state(self, speaker, *_):
        return update(self.server.client(speaker), f"INSERT DATA {{ {self._fact(speaker)} }}")

    def retract(self, speaker, *_):
        return update(self.server.client(speaker), f"DELETE WHERE {{ {self._any(NODES)} ?p ?o }}")

    def next_name(self):
        self.count += 1
        return f"x{self.count}"

    def _run(self, write, *arguments):
        response = write(*arguments)
        assert response.status_code < 500, response.text
        return response.is_success

    def _any(self, choices, otherwise="absent"):
        return self.random.choice(choices) if choices else otherwise

    def _of(self, kind, ids):
        return [id for id in ids if self.entities[id][0] == kind]

    def _writable(self, speaker, ids):
        return [id for id in ids if speaker in (*self.staff, self.entities[id][1])]

    def _text(self):
        return " ".join(self.random.sample(WORDS, 2))

    def _axiom(self):
        terms = (self.random.sample(kind, 2) for kind in (PROPERTIES, CLASSES, NODES))
        names = dict(zip("pqCDxy", (term for pair in terms for term in pair), strict=True))
        return self._any(AXIOMS).format(**names)

    def _fact(self, speaker):
        x, y = self.random.sample(NODES, 2)
        entity = f"e:{self._any([id for id in self.seen_by(speaker) if id[0] == 'x'], 'root')}"
        return self._any(
            [f"{x} {self._any(PROPERTIES)} {y}"] * 4
            + [f"{x} a {self._any(CLASSES)}"] * 2
            + [f'{x} rdfs:label "{self._text()}"', f"{x} <urn:x:about> {entity}"]
            + [f'{entity} <urn:x:about> "{self._text()}"']
        )
