"""A server with actions to judge and approve."""

from uuid import uuid4

from tests.api.console.support import create
from tests.features.calls.support import BANK, Teller
from tests.servers import Server

_TRIAL = """
@prefix doxa: <urn:doxa:vocab:> . @prefix sh: <http://www.w3.org/ns/shacl#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> . @prefix try: <https://try.example.org/> .
try:Tip a doxa:ActionClass, sh:NodeShape ; doxa:tool "tip" ; doxa:proposer doxa:User ;
    sh:property try:Small, try:Usual, try:Reasoned .
try:Small sh:path try:coins ; sh:datatype xsd:integer ; sh:maxInclusive 50 ;
    sh:message "A tip is at most 50." .
try:Usual sh:path try:coins ; sh:maxInclusive 10 ; sh:severity doxa:Approval ;
    sh:message "A tip is seldom over 10." .
try:Reasoned sh:path try:why ; sh:datatype xsd:string ; sh:minCount 1 ; sh:message "Say why." .
try:Wave a doxa:ActionClass, sh:NodeShape ; doxa:tool "wave" ; doxa:needsApproval true .
try:Shout a doxa:ActionClass, sh:NodeShape ; sh:sparql [ sh:message "Be quiet." ;
    sh:select "SELECT $this ?n { $this a ?kind BIND (1 AS ?n) }" ], [ sh:message "Be quiet." ;
    sh:select "SELECT $this ?n { $this a ?kind BIND (2 AS ?n) }" ] .
"""


def trial_server(folder):
    """`--demo` with the bank, and with the pack `trial` in shadow mode."""
    (pack := folder / "trial").mkdir()
    (pack / "shapes.ttl").write_text(_TRIAL)
    packs = "--ontology", BANK, "--ontology", pack
    settings = {"readers": 1, "shadow": "trial", "console_page": 10, "console_calls": 10}
    return Server(None, "--demo", *packs, **settings)


def newcomer(demo):
    name = f"user-{uuid4().hex[:8]}"
    return create(demo, name, "Person", name=name, speaker_id=name)


def large_transfer(scout, ann, **run):
    accounts = {"account": Teller(ann).open(900), "to": Teller(ann).open(0)}
    return scout.call("transfer", 202, amount=600, **accounts, **run)
