"""A small store with loaded data, some of it hidden, for the pages that browse and query."""

from contextlib import contextmanager
from tempfile import TemporaryDirectory

from tests.api.console.support import PHONE, create
from tests.servers import Server

HEAD = """
@prefix zoo: <https://zoo.example/ns#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
"""
_PUBLIC = """
zoo:Animal a owl:Class ; rdfs:label "Tier"@de ; skos:prefLabel "Animal"@en-GB .
zoo:Bird rdfs:subClassOf zoo:Animal ; rdfs:label "Vogel"@de, "Bird"@en-US, "Oiseau"@fr .
zoo:Fowl owl:equivalentClass zoo:Bird .
zoo:Penguin rdfs:subClassOf zoo:Bird, zoo:Swimmer,
    [ a owl:Restriction ; owl:onProperty zoo:eats ; owl:hasValue zoo:fish ] .
[ owl:intersectionOf ( zoo:Swimmer [ owl:unionOf ( zoo:Bird zoo:Seal ) ] ) ]
    rdfs:subClassOf [ owl:onProperty zoo:livesBy ; owl:hasValue zoo:pool ] .
zoo:keeps owl:inverseOf zoo:keptBy ; rdfs:label "keeps"@en, "hält"@de .
zoo:pingu a zoo:Penguin ; rdfs:label "Pinguin"@de .
zoo:penguin_A1 a zoo:Penguin ; rdfs:label "Zoë" .
<https://staff.example/people/keeperSam> a <https://staff.example/Keeper> ; zoo:keeps zoo:pingu .
zoo:pingu zoo:boughtIn <https://staff.example/orders/order8812>, <https://staff.example/lots/17> .
""" + "".join(f"zoo:ant{number} a zoo:Ant ." for number in range(1, 1201))
_HILL = "".join(f"zoo:hill zoo:houses zoo:ant{number} ." for number in range(1, 31))
_HIDDEN = """
@prefix covert: <https://staff.example/people/> .
zoo:Dragon rdfs:subClassOf zoo:Animal .
zoo:Ant rdfs:subClassOf zoo:Animal .
zoo:smaug a zoo:Dragon, zoo:Bird .
zoo:pingu rdfs:label "Agent Waddle"@en .
"""


def load(server, turtle, graph, **options):
    response = server.client("ada").post(
        "/store",
        content=HEAD + turtle,
        params={"graph": graph, **options},
        headers={"Content-Type": "text/turtle"},
    )
    assert response.is_success, response.text


@contextmanager
def staffed(**settings):
    """Ada is its admin, and Uma a user."""
    with TemporaryDirectory() as home, Server(home, readers=1, **settings) as server:
        for name, more in (("Ada", {"role_enum": "admin"}), ("Uma", {})):
            properties = {"name": name, "speaker_id": name.lower(), **more}
            entity = {"id": name.lower(), "type": "Person", "properties": properties}
            server.client("ada").post("/entities", json=entity).raise_for_status()
        yield server


@contextmanager
def zoo(**settings):
    with staffed(**settings) as server:
        load(server, _PUBLIC + _HILL, "urn:zoo:public")
        load(server, _HIDDEN, "urn:zoo:plans", visibility="private")
        yield server


def task(server, speaker, title, **properties):
    return create(server, speaker, "Task", title=title, **{"status_enum": "open", **properties})


def press(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name, exact=True).click()


def assert_fits_a_phone(page, path):
    page.set_viewport_size(PHONE)
    assert page.goto(f"/console/{path}").status == 200, path
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], path
    clipped = "cards => cards.filter(card => card.scrollWidth > card.clientWidth).length"
    assert page.locator(".card").evaluate_all(clipped) == 0, path
    assert page.request.get(page.locator("footer a").get_attribute("href")).json(), path
