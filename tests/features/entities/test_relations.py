"""Relations, their spellings and their properties."""

from itertools import product

import pytest

from tests.features.entities.support import (
    ask,
    commit_of,
    create,
    faults,
    link,
    ok,
    patch,
    related,
    task,
)

BLOCKING = {
    "blocks": lambda client, first, then: link(client, first, "blocks", then),
    "depends_on": lambda client, first, then: link(client, then, "depends_on", first),
    "blockers": lambda client, first, then: patch(client, then, blockers=[first]),
}


def test_a_relation_is_created_listed_patched_and_deleted(ann):
    topic = create(ann, "Topic", name="n")
    ends = {"from": "ann", "rel": "interested_in", "to": topic}
    key = {"from_id": "ann", "rel_type": "interested_in", "to_id": topic}
    posted = {"intensity_enum": "casual", "since": [2020, 2019]}
    assert ok(link(ann, *key.values(), **posted)) == ends | {"properties": posted}
    assert link(ann, *key.values()).status_code == 400
    assert key | {"properties": posted} in ok(ann.get("/relations?rel_type=interested_in"))

    def change(**properties):
        return ann.patch("/relations", params=key, json={"properties": properties})

    assert "must be one of" in faults(change(intensity_enum="mild"))
    assert ok(change(since=None)).items() >= (ends | {"status": "updated"}).items()
    [found] = ok(ann.get(f"/entities/{topic}/related?dir=incoming"))
    assert found["properties"] == {"intensity_enum": "casual"}
    assert ask(ann, f'[] a mem:Relation ; mem:to e:{topic} ; mem:intensity_enum "casual"')

    assert ok(ann.delete("/relations", params=key)) == ends | {"status": "deleted"}
    assert ann.delete("/relations", params=key).status_code == change().status_code == 404
    assert ok(link(ann, *key.values()))["properties"] == {}


def test_pages_of_relations_hold_each_once(ann):
    note = create(ann, "Note", content="c")
    for _ in range(5):
        ok(link(ann, note, "references", create(ann, "Topic", name="n")))
    paged, address = [], "/relations?rel_type=references&limit=2"
    while address:
        paged += ok(page := ann.get(address))
        address = page.links.get("next", {}).get("url")
    assert paged == ok(ann.get("/relations?rel_type=references"))
    assert sum(relation["from_id"] == note for relation in paged) == 5


def test_absent_and_hidden_ends_are_alike_and_nothing_is_written(ann, bob):
    mine = task(ann)
    absent = link(ann, mine, "blocks", "soon-hidden")
    create(bob, "Task", "soon-hidden", title="t", status="open", visibility="private")
    before = commit_of(ann)
    hidden = link(ann, mine, "blocks", "soon-hidden")
    assert (hidden.status_code, hidden.json()) == (404, absent.json())
    assert link(ann, "ghost1", "blocks", "ghost2").status_code == 404
    assert "Did you mean blocks?" in faults(link(ann, mine, "block", mine))
    assert commit_of(ann) == before


def test_relating_takes_the_right_to_write_one_end(ann, bob, bot, nobody):
    first, second, his = task(ann), task(ann), task(bob)
    assert link(bob, first, "blocks", second).status_code == 403
    assert link(nobody, first, "blocks", second).status_code == 403
    ok(link(bob, first, "blocks", his))
    ok(link(bot, first, "blocks", second))
    key = {"from_id": first, "rel_type": "blocks", "to_id": second}
    assert bob.delete("/relations", params=key).status_code == 403


@pytest.mark.parametrize(("one", "other"), list(product(BLOCKING, repeat=2)))
def test_blocking_reads_alike_and_makes_no_cycle_in_any_spelling(ann, one, other):
    a, b, c = task(ann), task(ann), task(ann)
    ok(BLOCKING[one](ann, a, b))
    ok(BLOCKING[other](ann, b, c))
    assert related(ann, b, rel="blocks", dir="both") == [
        ("blocks", "incoming", a),
        ("blocks", "outgoing", c),
    ]
    assert related(ann, b, rel="depends_on") == [("depends_on", "outgoing", a)]
    assert "cycle" in faults(BLOCKING[other](ann, c, a))
    assert "cycle" in faults(BLOCKING[one](ann, a, a))


def test_a_project_that_waits_for_an_event_is_not_blocked_by_it(ann):
    project = create(ann, "Project", name="n")
    event = create(ann, "Event", title="t", start="2026-01-01T00:00:00Z")
    ok(link(ann, project, "depends_on", event))
    assert related(ann, event, dir="both") == [("depends_on", "incoming", project)]
    assert not ask(ann, f"e:{event} mem:blocks ?anything")


def test_two_assignees_are_not_merged(ann):
    made = task(ann, assignee="ann")
    ok(link(ann, made, "assigned_to", "bob"))
    assert [other for *_, other in related(ann, made, rel="assigned_to")] == ["ann", "bob"]
    assert not ask(ann, "e:ann owl:sameAs e:bob")


@pytest.mark.parametrize(
    ("tie", "back"),
    [
        ("parent", ["child"]),
        ("employer", []),
        *((tie, [tie]) for tie in ("spouse", "friend", "colleague", "acquaintance")),
    ],
)
def test_a_tie_holds_in_both_directions_while_it_stands(ann, tie, back):
    other = create(ann, "Person", name="Kin")
    ok(link(ann, "ann", "related_to", other, relation_type_enum=tie))
    found = ok(ann.get(f"/entities/{other}/related"))
    assert [relation["properties"]["relation_type"] for relation in found] == back
    key = {"from_id": "ann", "rel_type": "related_to", "to_id": other}
    ok(ann.delete("/relations", params=key))
    assert related(ann, other, dir="both") == []


def test_only_an_agent_represents(ann, bot):
    assert "must start at an Agent" in faults(link(ann, "ann", "represents", "bob"))
    ok(link(bot, "bot", "represents", "ann"))


def test_what_is_superseded_is_obsolete(ann):
    new, old = (create(ann, "Document", title="t") for _ in range(2))
    ok(link(ann, new, "supersedes", old))
    assert [ask(ann, f"e:{each} a mem:Obsolete") for each in (new, old)] == [False, True]
