"""Every type and relation of the memory pack, and what is posted coming back the same."""

import json
import random
import re
from decimal import Decimal

import pytest

from tests.features.entities.support import (
    ask,
    create,
    faults,
    link,
    ok,
    patch,
    post,
    properties_of,
    task,
)

WHEN, DAY = "2026-03-04T05:06:07Z", "2026-03-04"
TAGS = ["zeta", "alpha"]

# A reference is the name of a type, in angle brackets. Required properties come first.
TYPES = {
    "Person": (
        {"name": "n"},
        {"type_enum": "Agent", "role_enum": "user", "gender_enum": "other", "email": "a@b.c"}
        | {"phone": "1", "date_of_birth": DAY, "timezone": "America/Argentina/Salta"}
        | {"organization": "<Organization>", "interaction_rules": "r", "notes": "n"}
        | {"preferences": ["<Preference>"], "tags": TAGS},
    ),
    "Organization": (
        {"name": "n"},
        {"description": "d", "type_enum": "team", "website": "https://x.org/"}
        | {"members": ["<Person>"]},
    ),
    "Topic": ({"name": "n"}, {"parent_topic": "<Topic>", "description": "d", "tags": TAGS}),
    "Preference": ({"subject": "s", "value": [1, {"a": None}]}, {"context": "c"}),
    "Project": (
        {"name": "n"},
        {"description": "d", "status_enum": "paused", "team": ["<Person>"], "goals": ["<Goal>"]}
        | {"topic": "<Topic>", "start_date": DAY, "end_date": DAY, "tags": TAGS},
    ),
    "Task": (
        {"title": "t", "status_enum": "blocked"},
        {"description": "d", "priority_enum": "urgent", "assignee": "<Person>", "due": WHEN}
        | {"project": "<Project>", "strategy": "<Strategy>", "estimate_hours": 1.5}
        | {"blockers": ["<Task>"], "tags": TAGS},
    ),
    "Goal": (
        {"description": "d"},
        {"target_date": DAY, "status_enum": "achieved", "key_results": TAGS}
        | {"metrics": [{"z": 1}, {"a": 2}]},
    ),
    "Strategy": (
        {"name": "n", "rules": [{"trigger": "t", "action": "a"}], "status_enum": "backtesting"},
        {"description": "d", "topic": "<Topic>", "target_assets": TAGS, "budget_limit": 10},
    ),
    "Transaction": (
        {"type_enum": "yield", "account": "<Account>", "timestamp": WHEN, "status_enum": "failed"},
        {"asset_in": "A", "amount_in": 1, "asset_out": "B", "amount_out": 0.5, "fee": 1e-09}
        | {"fee_asset": "A", "tx_hash": "0x1", "executor": "<Person>", "notes": "n"},
    ),
    "Event": (
        {"title": "t", "start": WHEN},
        {"end": WHEN, "description": "d", "location": "<Location>", "attendees": ["<Person>"]}
        | {"recurrence": {"every": "day"}, "status_enum": "tentative", "reminders": [{"m": 5}]},
    ),
    "Location": (
        {"name": "n"},
        {"description": "d", "address": "a", "city": "c", "country": "c", "timezone": "UTC"}
        | {"coordinates": {"lat": 1.5, "lng": -2}, "endpoint_map": "m"},
    ),
    "Document": (
        {"title": "t"},
        {"path": "/p", "url": "u", "mime_type": "m", "summary": "s", "content_hash": "h"}
        | {"topic": "<Topic>", "tags": TAGS},
    ),
    "Message": (
        {"content": "c", "sender": "<Person>"},
        {"recipients": ["<Person>"], "thread": "<Thread>", "timestamp": WHEN, "platform": "p"}
        | {"external_id": "e"},
    ),
    "Thread": (
        {"subject": "s"},
        {"participants": ["<Person>"], "messages": ["<Message>"], "status_enum": "archived"}
        | {"last_activity": WHEN},
    ),
    "Note": (
        {"content": "c"},
        {"title": "t", "tags": TAGS, "refs": ["<Task>", "<Device>"], "topic": "<Topic>"}
        | {"created": WHEN},
    ),
    "Account": (
        {"service": "s", "username": "u"},
        {"type_enum": "crypto_wallet", "url": "u", "authorizations": TAGS}
        | {"credential_ref": "<Credential>", "skill": "<Skill>"},
    ),
    "Skill": (
        {"name": "n"},
        {"description": "d", "binary": "b", "skill_md": "s", "parameters": {}}
        | {"output_format": "o"},
    ),
    "Device": (
        {"name": "n", "type_enum": "iot"},
        {"description": "d", "os": "o", "identifiers": {"mac": "0"}},
    ),
    "Credential": ({"service": "s", "secret_ref": "vault:x"}, {"expires": WHEN, "scope": TAGS}),
    "Action": (
        {"type": "anything", "target": "<Policy>", "timestamp": WHEN},
        {"actor": "<Person>", "outcome_enum": "failure", "details": {"a": [1]}},
    ),
    "Policy": ({"scope": "s", "rule": "r"}, {"enforcement_enum": "warn", "enabled": False}),
}

RELATIONS = """
    owns Person,Organization Account,Device,Document,Project,Location,Organization 1:N
    has_owner Project,Task,Document,Topic,Organization,Location Person N:1
    related_to Person Person N:M
    assigned_to Task Person N:1
    has_task Project,Strategy Task 1:N
    has_goal Project,Strategy Goal 1:N
    member_of Person Organization N:M
    part_of Task,Document,Event,Account Project,Topic N:1
    part_of_thread Message Thread N:1
    blocks Task Task N:M
    depends_on Task,Project Task,Project,Event N:M
    requires Action,Skill Credential,Policy N:M
    supersedes Document,Strategy Document,Strategy 1:1
    mentions Document,Message,Note Person,Project,Task,Event,Topic N:M
    references Document,Note Document,Note,Topic N:M
    follows_up Task,Event Event,Message N:1
    is_expert_in Person Topic,Skill N:M
    has_preference Person Preference 1:N
    interested_in Person Topic N:M
    represents Person Person N:1
    delegates_to Person Person N:M
    executed_by Transaction Person N:1
    originated_from Transaction Task,Strategy N:1
    affects_account Transaction Account N:1
    has_credential Account Credential 1:N
    attendee_of Person Event N:M
    located_at Event,Person,Device Location N:1
    has_skill Location,Person,Organization Skill N:M
"""


def filled(properties):
    return json.loads(re.sub(r"<(\w+)>", r"a\1", json.dumps(properties)))


@pytest.fixture(scope="module")
def make(server):
    """Makes an entity of each of some types. Persons are Agents, who fit wherever Persons do."""
    root = server.client("root")
    samples = [{"type": t, "id": f"a{t}", "properties": filled(TYPES[t][0])} for t in TYPES]
    ok(root.post("/entities/bulk", json=samples))

    def entities(*kinds):
        items = [{"type": kind, "properties": filled(TYPES[kind][0])} for kind in kinds]
        for item in items:
            item["properties"] |= {"type_enum": "Agent"} if item["type"] == "Person" else {}
        return [entity["id"] for entity in ok(root.post("/entities/bulk", json=items))]

    return entities


@pytest.mark.parametrize("kind", TYPES)
def test_a_type_keeps_each_property_under_its_predicate(root, make, kind):
    required, optional = TYPES[kind]
    posted = filled(required | optional)
    entity = ok(post(root, kind, **posted))
    owner = entity["id"] if kind == "Person" else "root"
    assert re.fullmatch(rf"{kind[:4].lower()}_[0-9a-f]+", entity["id"])
    assert entity["properties"] == posted | {"owner": owner, "visibility": "public"}
    assert ok(root.get(f"/entities/{entity['id']}")) == entity
    assert ask(root, f"e:{entity['id']} a mem:{kind}" + "".join(f"; mem:{k} []" for k in posted))
    assert set(re.findall(r"(\w+) is required", faults(post(root, kind)))) == set(required)


@pytest.mark.parametrize("row", RELATIONS.strip().splitlines(), ids=lambda row: row.split()[0])
def test_a_relation_keeps_its_ends_and_cardinality(root, make, row):
    name, sources, targets, cardinality = row.split()
    sources, targets = sources.split(","), targets.split(",")
    for n in range(max(len(sources), len(targets))):
        kinds = sources[n % len(sources)], targets[n % len(targets)]
        source, target, other_source, other_target = make(*kinds, *kinds)
        ok(link(root, source, name, target))
    assert link(root, other_source, name, target).status_code == (
        422 if cardinality.startswith("1") else 200
    )
    assert link(root, source, name, other_target).status_code == (
        422 if cardinality.endswith("1") else 200
    )
    assert "must start at" in faults(link(root, "aPolicy", name, other_target))
    assert "must end at" in faults(link(root, other_source, name, "aAction"))


@pytest.mark.parametrize(
    ("kind", "key", "value", "fault"),
    [
        ("Task", "status_enum", "Open", "must be one of open, in_progress"),
        ("Task", "title", 7, "title must be"),
        ("Task", "title", ["a"], "title takes one value"),
        ("Task", "title", None, "title is required"),
        ("Task", "tags", "a", "tags must be a list"),
        ("Task", "estimate_hours", "2", "must be a number"),
        ("Task", "estimate_hours", True, "must be a number"),
        ("Task", "due", "tomorrow", "due must be"),
        ("Task", "assignee", "ghost", "no such entity"),
        ("Task", "assignee", "aTopic", "assignee must be"),
        ("Task", "assignee", 3, "takes the id of an entity"),
        ("Task", "status", "done", "one property"),
        ("Task", "Visibility", "private", "Write visibility"),
        ("Task", "owner", "aTopic", "Task: owner must be a Person"),
        ("Person", "date_of_birth", "2026-02-30", "date_of_birth must be"),
        ("Person", "timezone", "Mars/Olympus", "IANA"),
        ("Organization", "website", "no address", "must be a URL"),
        ("Goal", "metrics", [None], "must be an object"),
        ("Skill", "parameters", "{}", "must be an object"),
        ("Strategy", "rules", [], "rules is required"),
        ("Policy", "enabled", "true", "enabled must be"),
        ("Event", "end", "2026-03-04T06:00:00+02:00", "cannot end before it starts"),
        *(
            ("Credential", key, "hunter2", "forbidden")
            for key in ("password", "secret", "token", "key", "api_key", "API_KEY")
        ),
        ("Credential", "login", {"password": "hunter2"}, "forbidden"),
        ("Credential", "logins", [{"user": "a", "more": [{"Api_Key": "hunter2"}]}], "forbidden"),
    ],
)
def test_a_bad_value_is_refused(root, make, kind, key, value, fault):
    said = faults(post(root, kind, **filled(TYPES[kind][0]) | {key: value}))
    assert fault in said
    assert "hunter2" not in said


def test_a_credential_may_speak_of_a_password_in_a_nested_value(root):
    hints = {"kind": "password", "key_id": 7, "hint": 'not {"password": 1}'}
    assert ok(post(root, "Credential", service="s", secret_ref="vault:x", hints=hints))


@pytest.mark.parametrize(
    "due",
    [
        "2026-03-04",
        "2026-03-04 05:06",
        "2026-03-04t05:06:07z",
        "2026-03-04T05:06:00.500+02:00",
        "2026-03-05T05:06:07+23:00",
    ],
)
def test_a_time_comes_back_as_typed_and_is_a_time_in_queries(ann, due):
    made = task(ann, due=due)
    assert properties_of(ann, made)["due"] == due
    assert ask(ann, f'e:{made} mem:due ?d FILTER (?d > "2026-03-03T00:00:00Z"^^xsd:dateTime)')


def test_numbers_keep_their_digits(ann):
    numbers = "[19.90, 19.9, 1.0, 1, 100.5000000000000000001, 1E+400, -0.0, 123456789012345678901]"
    body = f'{{"type": "Note", "properties": {{"content": "c", "n": {numbers}, "one": 2.50}}}}'
    made = ok(ann.post("/entities", content=body))["id"]
    found = ann.get(f"/entities/{made}").json(parse_float=Decimal)["properties"]
    assert repr(found["n"]) == repr(json.loads(numbers, parse_float=Decimal))
    assert str(found["one"]) == "2.50"


def any_json(chance, depth=2):
    texts = ["", " ", "a", "a:0", 'é\n"\\', "\u2028", "\x00", "😀", "%41", "<urn:x>", "true", "1"]
    choices = [None, True, False, 0, 1, -7, 1.5, 1e-7, 1e30, *texts]
    if depth and (shape := chance.random()) < 0.5:
        items = [any_json(chance, depth - 1) for _ in range(chance.randrange(13))]
        return items if shape < 0.3 else {chance.choice(texts): item for item in items}
    return chance.choice(choices)


def test_unlisted_properties_come_back_the_same(ann):
    chance = random.Random(4)
    keys = ["", "x", "x:0", "a b", "%20", "é", "name", "speaker_id", "kind_enum", "kind", "<>"]
    for _ in range(25):
        posted = {key: any_json(chance) for key in keys} | {"tags": chance.choices("abc", k=12)}
        found = properties_of(ann, create(ann, "Note", content="c", **posted))
        assert json.dumps({key: found[key] for key in posted}) == json.dumps(posted)


def test_an_enum_key_needs_no_suffix(ann):
    made = create(ann, "Task", title="t", status="open")
    assert properties_of(ann, made)["status"] == "open"
    assert ask(ann, f'e:{made} mem:status_enum "open"')
    ok(patch(ann, made, status_enum="done"))
    assert properties_of(ann, made)["status_enum"] == "done"
    assert not ask(ann, f'e:{made} mem:status_enum "open"')


@pytest.mark.parametrize("title", ['"} ; DROP ALL #', "<script>", "=1+1"])
def test_a_title_stays_text(ann, title):
    made = task(ann, title=title)
    [found] = ok(ann.post("/entities/query", json={"title": title}))
    assert (found["id"], found["properties"]["title"]) == (made, title)
