import pytest

from doxa import DoxaError, KnowledgeBase
from tests.clusters import Cluster, needs_postgres
from tests.features.ontologies.support import HEADER, LIBRARY, saved
from tests.servers import Server, doxa, select

EXTRAS = {
    "more.ttl": HEADER
    + """@prefix shelf: <urn:shelf:> .
    lib:Book rdfs:subClassOf lib:Item .""",
    "rules/named.rq": "CONSTRUCT { ?b a lib:Named } { ?b lib:title ?t }",
    "rules/free.rq": "CONSTRUCT { ?b a lib:Free } "
    "{ ?b lib:title ?t FILTER NOT EXISTS { ?b lib:lost true } }",
}
EMMA = 'INSERT DATA { lib:emma a lib:Book ; lib:title "Emma" }'
LOAN = {"@type": "Lend", "book": "lib:emma", "days": 7}
CLASSES = "SELECT ?c { <urn:lib:emma> a ?c FILTER (STRSTARTS(STR(?c), 'urn:lib:')) } ORDER BY ?c"


def classes(kb):
    return [row["c"].removeprefix("urn:lib:") for row in kb.rows(CLASSES)]


def packs(kb):
    return [pack["name"] for pack in kb.schema()["packs"]]


def test_the_data_and_the_past_outlive_a_pack(tmp_path):
    store, folder = tmp_path / "store", saved(tmp_path, LIBRARY | EXTRAS)
    with KnowledgeBase(store) as kb:
        digest = kb.install(folder)["digest"]
        kb.update(EMMA)
        verdicts = [kb.propose(LOAN)["id"], kb.propose(LOAN)["id"]]
        before = kb.commit
        assert kb.uninstall(folder) == {"name": "library", "digest": digest, "warnings": []}
        assert kb.commit == before + 1 and classes(kb) == ["Book"]

    assert doxa("backup", tmp_path / "copy", "--data", store).returncode == 0
    assert doxa("restore", tmp_path / "copy", "--data", tmp_path / "restored").returncode == 0
    for data in store, tmp_path / "restored":
        with KnowledgeBase(data) as kb:
            assert (packs(kb), classes(kb)) == (["memory"], ["Book"])
            assert packs(kb.at(before)) == ["library", "memory"]
            assert classes(kb.at(before)) == ["Book", "Free", "Item", "Named"]
            assert [kb.replay(verdict)["same"] for verdict in verdicts] == [True, True]
            assert not kb.replay(verdicts[0], current_shapes=True)["verdict"]["conforms"]
            assert not kb.propose(LOAN | {"@type": "urn:lib:Lend"})["conforms"]

    with KnowledgeBase(store) as kb:
        kb.update("INSERT DATA { <urn:lib:kim> a <urn:lib:Book> }")
        with pytest.raises(DoxaError, match="lib:kim"):
            kb.install(folder)
        kb.update("DELETE WHERE { <urn:lib:kim> ?p ?o }")
        kb.install(folder)
        assert classes(kb) == ["Book", "Free", "Item", "Named"]
        assert not kb.propose(LOAN)["conforms"]  # It is still on loan.


@pytest.fixture(scope="module")
def stocked(tmp_path_factory):
    with KnowledgeBase(tmp_path_factory.mktemp("store")) as kb:
        kb.install(saved(tmp_path_factory.mktemp("pack"), LIBRARY | EXTRAS))
        kb.update(EMMA)
        yield kb


@pytest.mark.parametrize(
    ("file", "text", "words"),
    [
        ("a.ttl", "lib:Novel rdfs:subClassOf lib:Book .", "annex uses lib:Book"),
        ("a.ttl", "lib:S sh:targetClass mem:Task ; sh:node lib:BookShape .", "lib:BookShape"),
        (
            "a.ttl",
            'lib:S sh:targetClass mem:Task ; sh:sparql [ sh:select "SELECT $this '
            '{ $this a lib:Named }" ] .',
            "annex uses lib:Named",
        ),
        ("rules/r.rq", "CONSTRUCT { ?b a lib:Out } { ?b lib:onLoan true }", "uses lib:onLoan"),
        ("queries/shelved.rq", "SELECT * { ?b shelf:mark ?m }", "shelf: is not declared"),
        (
            "a.ttl",
            "lib:S sh:targetNode lib:emma ; sh:class lib:Item .",
            "must be an instance of lib:Item",
        ),
    ],
)
def test_a_pack_stays_while_another_needs_it(stocked, tmp_path, file, text, words):
    files = {"a.ttl": HEADER, file: HEADER + text if file == "a.ttl" else text}
    stocked.install(saved(tmp_path, files).rename(tmp_path / "annex"))
    commit = stocked.commit
    with pytest.raises(DoxaError, match=words):
        stocked.uninstall("library")
    assert stocked.commit == commit and "Item" in classes(stocked)
    stocked.uninstall("annex")


@pytest.mark.parametrize(("name", "code"), [("memory", "pack-needed"), ("libary", "unknown-pack")])
def test_only_an_installed_pack_of_ones_own_can_go(stocked, name, code):
    with pytest.raises(DoxaError) as refusal:
        stocked.uninstall(name)
    assert refusal.value.code == code


def test_a_server_goes_on_without_its_shipped_packs(tmp_path):
    with Server(tmp_path, "--demo", readers=1) as server:
        ann, url = server.client("ann"), ("--url", server.url)
        letter = {"@type": "SendFollowUp", "invoice": "bill:invoice1001", "contact": "bill:anna"}
        approval = ann.post("/actions", json=letter).json()["approval"]
        for speaker in None, "ben", "scout":
            assert server.client(speaker).delete("/ontologies/invoices").status_code == 403

        removed = doxa("ontology", "remove", "invoices", *url, "--speaker", "ann")
        assert removed.stdout.startswith("Removed invoices (sha256:"), removed.stderr
        for name in {pack["name"] for pack in ann.get("/schema").json()["packs"]} - {"memory"}:
            ann.delete(f"/ontologies/{name}").raise_for_status()
        for path in "/entities", "/relations", "/search?q=a", "/verdicts", "/beliefs", "/glossary":
            ann.get(path).raise_for_status()
        settled = ann.post(f"/approvals/{approval}", json={"approve": True})
        assert not settled.json()["committed"]


def test_entities_of_a_removed_class_stay_as_triples(server):
    ada = server.client("ada")
    pets = """lib:Pet a owl:Class ; rdfs:subClassOf mem:Entity .
        lib:PetShape sh:targetClass lib:Pet ;
            sh:property [ sh:path lib:nick ; sh:datatype xsd:string ; sh:maxCount 1 ] ."""
    ada.put("/ontologies/pets", json={"files": {"pets.ttl": HEADER + pets}}).raise_for_status()
    pet = {"type": "Pet", "id": "rex", "properties": {"nick": "Rex"}}
    ada.post("/entities", json=pet).raise_for_status()
    assert "rex" in ada.get("/entities").text

    ada.delete("/ontologies/pets").raise_for_status()
    assert "rex" not in ada.get("/entities").raise_for_status().text
    assert ada.get("/entities/rex").status_code == 404
    ada.get("/search", params={"q": "Rex"}).raise_for_status()
    assert select(ada, "SELECT ?n { e:rex lib:nick ?n }") == [{"n": "Rex"}]

    ada.put("/ontologies/pets", json={"files": {"pets.ttl": HEADER + pets}}).raise_for_status()
    assert "rex" in ada.get("/entities").text
    ada.delete("/entities/rex").raise_for_status()
    ada.delete("/ontologies/pets").raise_for_status()


@needs_postgres
def test_another_node_loses_the_pack_too(postgres, tmp_path):
    with Cluster(tmp_path, postgres.new_database(), size=2, readers=1) as cluster:
        first, second = (node.client("ada") for node in cluster.nodes)
        ada = {"name": "Ada", "speaker_id": "ada", "role_enum": "admin"}
        first.post("/entities", json={"type": "Person", "properties": ada}).raise_for_status()
        first.put("/ontologies/library", json={"files": LIBRARY | EXTRAS}).raise_for_status()
        second.post("/sparql", data={"update": EMMA}).raise_for_status()
        assert len(select(second, CLASSES)) == 4

        first.delete("/ontologies/library").raise_for_status()
        assert select(second, CLASSES) == [{"c": "urn:lib:Book"}]
        untitled = {"update": "INSERT DATA { <urn:lib:kim> a <urn:lib:Book> }"}
        second.post("/sparql", data=untitled).raise_for_status()
