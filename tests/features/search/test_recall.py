"""Recall by words."""

import re
from datetime import UTC, datetime

import bm25s
import pytest
from Stemmer import Stemmer

from tests.features.entities.support import (
    SPEAKERS,
    commit_of,
    create,
    link,
    ok,
    patch,
    properties_of,
    register,
    update,
)
from tests.features.search.memories import conversations, recall, recalled, remember
from tests.servers import Server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    limits = {"max_search_words": 20, "max_recalled_links": 3, "max_recalled_value": 200}
    with Server(tmp_path_factory.mktemp("recall"), **limits) as server:
        register(server)
        yield server


@pytest.fixture
def ann(server):
    return server.client("ann")


def load(server, graph, turtle, **options):
    server.client("root").put(
        "/store",
        params={"graph": graph, "format": "turtle", **options},
        content=f"""PREFIX : <urn:x:> PREFIX e: <urn:doxa:entity:> PREFIX mem: <urn:doxa:memory:>
            PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#> {turtle}""",
    ).raise_for_status()


def links_of(hit):
    return [(each["direction"], each["relation"], each["id"]) for each in hit["linked"]]


def test_scores_are_those_of_bm25_on_the_visible_text_alone(server, ann):
    """First in this file, while it is known what the store holds."""
    turns = conversations().turns
    # A number may count in a second spelling, which the oracle does not know.
    seen = {id: text for id, text in list(turns.items())[:150] if not re.search(r"\d", text)}
    remember(ann, seen)
    hidden = "".join(f':{id} :said """{text} """ .' for id, text in turns.items())
    load(server, "urn:x:hidden", hidden, visibility="private")
    texts = seen | {name: f"{name} {name}" for name in SPEAKERS}  # A name and a speaker_id.
    stems = Stemmer("english").stemWords
    oracle = bm25s.BM25(k1=1.2, b=0.75, method="lucene")
    oracle.index([stems(re.findall(r"[a-z0-9]+", t.lower())) for t in texts.values()])
    for q in ("bathroom quotes", "Omar passport renewal", "Kit moved house", "it is"):
        theirs = dict(zip(texts, oracle.get_scores(stems(q.lower().split())), strict=True))
        ours = {hit["id"]: hit["score"] for hit in recall(ann, q, limit=1000)}
        scale = max(theirs.values()) / max(ours.values())
        assert list(ours.values()) == sorted(ours.values(), reverse=True)
        assert {id: score * scale for id, score in ours.items()} == pytest.approx(
            {id: score for id, score in theirs.items() if score}, rel=1e-4
        )


def test_a_hit_brings_its_properties_and_links(server, ann):
    create(ann, "Location", "clinic", name="Quay Clinic", floor=2.50)
    start = "2027-03-04T14:30:00+01:00"
    create(ann, "Event", "visit", title="Osteopath", start=start, location="clinic")
    create(ann, "Note", "remark", content="Bring the scans. " * 20, refs=["visit"])
    create(
        server.client("bob"), "Note", "secret", content="?", refs=["visit"], visibility="private"
    )
    [hit] = recall(ann, "When do I see the osteopath?", type="Event")
    assert hit["properties"] == properties_of(ann, "visit")
    assert hit["properties"]["start"] == start
    assert not hit["more_linked"]
    assert ok(ann.get("/search?q=osteopath"))[0].items() <= hit.items()
    clinic, remark = hit["linked"]
    assert clinic == {
        "relation": "location",
        "direction": "outgoing",
        "iri": "urn:doxa:entity:clinic",
        "id": "clinic",
        "type": "Location",
        "label": "Quay Clinic",
        "properties": properties_of(ann, "clinic"),
    }
    assert (remark["direction"], remark["left_out"]) == ("incoming", ["content"])
    assert "content" not in remark["properties"]
    assert [each["id"] for each in recall(server.client("bob"), "osteopath")[0]["linked"]] == [
        *("clinic", "secret", "remark")
    ]


def test_links_follow_writes_and_are_cut_at_their_limit(ann):
    create(ann, "Project", "barn", name="Raise the barn")
    for n in range(4):
        create(ann, "Task", f"beam{n}", title="Lift", status="open")
        ok(link(ann, f"beam{n}", "part_of", "barn"))
    [hit] = recall(ann, "barn")
    assert (links_of(hit), hit["more_linked"]) == (
        [("incoming", "part_of", f"beam{n}") for n in (3, 2, 1)],
        True,
    )
    ok(patch(ann, "beam3", status="done"))
    ok(ann.delete("/entities/beam2"))
    [hit] = recall(ann, "barn")
    assert ([id for _, _, id in links_of(hit)], hit["more_linked"]) == (
        ["beam3", "beam1", "beam0"],
        False,
    )
    assert hit["linked"][0]["properties"] == properties_of(ann, "beam3")


def test_loaded_resources_are_recalled_with_the_links_that_the_reader_sees(server, ann):
    create(server.client("bob"), "Topic", "plot", name="A plot", visibility="private")
    kiln = (
        ':kiln rdfs:label "Kiln" ; :in :yard ; :for e:plot . :yard a :Place ; rdfs:label "Yard" .'
    )
    load(server, "urn:x:pottery", kiln)
    load(server, "urn:x:theft", ":thief :wants :kiln .", visibility="private")
    [hit] = recall(ann, "Where is the kiln?", about="urn:x:yard")
    assert (hit["iri"], hit["properties"]) == ("urn:x:kiln", None)
    assert [(e["iri"], e["type"], e["label"]) for e in hit["linked"]] == [
        ("urn:x:yard", "urn:x:Place", "Yard")
    ]
    assert len(recall(server.client("root"), "kiln")[0]["linked"]) == 3


@pytest.fixture(scope="module")
def crowd(server):
    """500 old notes that match better than anything that a test then writes."""
    old = {"content": "quince quince", "created": "2020-05-05T10:00:00Z"}
    notes = [{"type": "Note", "properties": old}] * 500
    ok(server.client("ann").post("/entities/bulk", json=notes))


@pytest.mark.usefixtures("crowd")
def test_filters_come_before_ranking(server, ann):
    today = datetime.now(UTC).date().isoformat()
    note = create(ann, "Note", content="We should make some quince jelly")
    assert recalled(ann, "quince", limit=1) != [note]
    assert recalled(ann, "quince", limit=1, since=today) == [note]

    task = create(ann, "Task", title="Pick up a quince or two", status="open")
    for name in ("Task", "mem:Task", "urn:doxa:memory:Task"):
        assert recalled(ann, "quince", limit=1, type=name) == [task]

    topic = create(ann, "Topic", name="All that can be done with a quince in one autumn")
    ok(patch(ann, note, topic=topic))
    assert recalled(ann, "quince", about=topic) == [note, topic]
    assert recalled(ann, "quince", about="ann") == []

    tree = ':Tree rdfs:subClassOf :Plant . :old a :Tree ; :is "The quince by the gate" .'
    load(server, "urn:x:orchard", tree)
    assert recalled(ann, "quince", type="Plant") == ["urn:x:old"]

    load(
        server,
        "urn:x:medlars",
        "".join(f':m{n} :is "medlar" .' for n in range(500)),
        visibility="private",
    )
    medlar = create(ann, "Note", content="A medlar is eaten when it is soft")
    assert recalled(ann, "medlar", limit=1) == [medlar]


@pytest.mark.usefixtures("crowd")
@pytest.mark.parametrize("filters", [{}, {"type": "Note"}])
def test_pages_hold_each_hit_once(ann, filters):
    filters = filters | {"until": "2020-05-05"}
    pages = [recalled(ann, "quince", limit=180, offset=n, **filters) for n in (0, 180, 360)]
    hits = [id for page in pages for id in page]
    assert len(hits) == len(set(hits)) == 500


def test_a_time_is_the_stated_one_or_else_when_the_text_was_written(server, ann):
    sent = {"content": "Damsons", "sender": "ann", "timestamp": "2021-01-01T12:00:00+02:00"}
    message, task = (
        create(ann, "Message", **sent),
        create(ann, "Task", title="Damsons", status="open"),
    )
    written = ok(ann.get(f"/entities/{task}"))["updated"]
    ok(patch(ann, task, status="done"))
    times = {hit["id"]: datetime.fromisoformat(hit["time"]) for hit in recall(ann, "damson")}
    assert times == {
        message: datetime(2021, 1, 1, 10, tzinfo=UTC),
        task: datetime.fromisoformat(written),
    }
    assert recalled(ann, "damson", since=written, until=written) == [task]
    assert recalled(ann, "damson", until="2021-01-01T09:59:59") == []
    ok(patch(ann, message, timestamp="2019-01-01T00:00:00Z"))
    assert recalled(ann, "damson", until="2020-01-01") == [message]


def test_hits_follow_patches_and_deletes_and_the_past_stays(server, ann):
    note = create(ann, "Note", content="Rhubarb", refs=["bob"])
    then, answer = commit_of(ann), recall(server.client("root"), "rhubarb")
    ok(patch(ann, note, content="Sorrel", refs=None))
    assert (recalled(ann, "rhubarb"), recalled(ann, "sorrel")) == ([], [note])
    ok(patch(ann, note, visibility="private"))
    assert recalled(server.client("bob"), "sorrel") == []
    ok(ann.delete(f"/entities/{note}"))
    assert recalled(ann, "sorrel") == []
    assert recall(server.client("root"), "rhubarb", at=then) == answer != []


def test_only_the_believer_recalls_a_belief(server):
    ok(update(server.client("bob"), 'INSERT DATA { <urn:x:s> <urn:x:p> "gooseberry" }'))
    hits = [recalled(server.client(name), "gooseberry") for name in ("bob", "ann", "root", None)]
    assert hits == [["urn:x:s"], [], [], []]


@pytest.mark.parametrize(
    ("question", "answer", "rival"),
    [
        ("When is vitamin D taken?", "Vitamin D is for the morning", "Vitamin C at night"),
        ("Who clerks in IT?", "Priya clerks in IT", "Omar clerks in HR"),
        ("What's scheme A?", "Scheme A is the train", "Scheme B is the bus"),
        ("What don't otters eat?", "Otters eat fish", "Don eats with otters"),
        ("Which lease is 1200?", "The loft lease is 1,200", "The shed lease is 90"),
        ("Which fine is 2,500?", "The late fine is 2500", "The other fine is 80"),
        ("Which gala is on March 4?", "Gala on March 4th", "Gala on March 9th"),
        ("Which regatta is on June 5th?", "Regatta on 2027-06-05", "Regatta on 2027-07-09"),
        ("Which webinar is at 3 pm?", "Tax webinar at 3pm", "Law webinar at 5pm"),
    ],
)
def test_letters_numbers_and_dates_tell_notes_apart(ann, question, answer, rival):
    """Of equals, the rival would come first, since it is later."""
    ids = [create(ann, "Note", content=text) for text in (answer, rival)]
    assert [id for id in recalled(ann, question, limit=1000) if id in ids] == ids


def test_a_question_needs_no_spaces(ann):
    texts = ["歯医者の予約は木曜日です", "医者になりたい", "ฉันชอบกาแฟร้อน", "ฉันไปตลาด"]
    ids = [create(ann, "Note", content=text) for text in texts]
    assert recalled(ann, "歯医者はいつ")[:2] == ids[:2]
    assert recalled(ann, "ฉันชอบดื่มอะไร") == ids[2:]


@pytest.mark.parametrize("q", ["", '?! "\0', "zzyzx"])
def test_no_words_no_hits(ann, q):
    assert recall(ann, q) == []


@pytest.mark.parametrize(
    ("options", "status", "says"),
    [
        ({"limit": 1001}, 422, "DOXA_MAX_HITS=1000"),
        ({"q": " ".join(map(str, range(21)))}, 422, "DOXA_MAX_SEARCH_WORDS=20"),
        ({"since": "last week"}, 422, "since is 'last week'"),
        ({"until": "2026-13-01"}, 422, "until is '2026-13-01'"),
        ({"about": "nobody"}, 404, "no entity 'nobody'"),
        ({"about": "a b:c"}, 400, "not an absolute IRI"),
    ],
)
def test_a_refusal_names_its_cause(ann, options, status, says):
    response = ann.get("/recall", params={"q": "a"} | options)
    assert (response.status_code, says in response.json()["detail"]) == (status, True)
