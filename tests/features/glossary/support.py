"""A store with the invoices pack, and three speakers: root (admin), bot (agent) and ann (user)."""

from doxa import KnowledgeBase
from doxa.packs.pack import sample_files

BILL = "https://billing.example.org/"
PEOPLE = """INSERT DATA {
    e:root a mem:Person ; mem:name "Root" ; mem:speaker_id "root" ; mem:role_enum "admin" .
    e:bot a mem:Person ; mem:name "Bot" ; mem:speaker_id "bot" ; mem:type_enum "Agent" .
    e:ann a mem:Person ; mem:name "Ann" ; mem:speaker_id "ann" .
}"""


def billing_store(folder, **settings):
    with KnowledgeBase(folder, **settings) as kb:
        kb.update(PEOPLE)
        kb.install("invoices")
        kb.load(*sample_files("invoices"))
    return folder


def ok(response):
    assert response.is_success, response.text
    return response.json()


def start_run(server, speaker="bot"):
    return ok(server.client(speaker).post("/runs"))
