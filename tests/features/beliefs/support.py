import pytest

from doxa import DoxaError
from doxa.rdf.vocabulary import PREFIXES
from tests.servers import select


def write_pack(folder, turtle):
    folder.mkdir()
    declared = "".join(f"@prefix {name}: <{base}> .\n" for name, base in PREFIXES.items())
    (folder / "pack.ttl").write_text(declared + turtle)
    return folder


def refusal(call, *arguments, **options):
    with pytest.raises(DoxaError) as caught:
        call(*arguments, **options)
    return caught.value


def values(kb, pattern):
    return sorted(row["v"].value for row in kb.query(f"SELECT ?v {{ {pattern} }}"))


def ok(response):
    assert response.is_success, response.text
    return response.json() if response.content else None


def code(response):
    return response.status_code, response.json()["code"]


def register(server, name, by=None, **properties):
    """A client that speaks as a new Person."""
    person = {"type": "Person", "id": name, "properties": {"name": name, **properties}}
    ok(server.client(by or name).post("/entities", json=person))
    return server.client(name)


def update(client, text):
    return ok(client.post("/sparql", data={"update": text}))


def names(client, pattern, **parameters):
    """The last part of each IRI that `?v` takes."""
    rows = select(client, f"SELECT ?v {{ {pattern} }}", **parameters)
    return sorted(row["v"].rpartition("/")[2] for row in rows)
