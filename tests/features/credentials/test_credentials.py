import os
import socket
import sys
from pathlib import Path

import httpx
import pytest

from doxa import KnowledgeBase
from doxa.api.cli.serve import is_exposed
from doxa.settings import Settings
from tests.servers import Server, doxa, select

API = "the gateway's secret"
PEOPLE = """INSERT DATA {
    e:p_root a mem:Person ; mem:name "Root" ; mem:speaker_id "root" ; mem:role_enum "admin" .
    e:p_ann a mem:Person ; mem:name "Ann" ; mem:speaker_id "ann" .
    e:p_bot a mem:Person ; mem:name "Bot" ; mem:type_enum "Agent" .
    e:p_zoe a mem:Person ; mem:name "Zoë" ; mem:speaker_id "zoë" .
    e:diary a mem:Note ; mem:content "x" ; mem:owner e:p_ann ; mem:visibility "private" .
}"""
WRITE = {"update": "INSERT DATA { <urn:x:s> <urn:x:p> 1 }"}
AS_IF_EXPOSED = [
    sys.executable,
    "-c",
    "from doxa.api.cli import main, serve; serve.is_exposed = lambda address: True; main()",
]
"""A `doxa` that listens on loopback, and believes that other machines can reach it there."""


def peopled(folder):
    with KnowledgeBase(folder) as kb:
        kb.update(PEOPLE)
    return folder


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    with Server(peopled(tmp_path_factory.mktemp("guarded")), api_token=API) as server:
        yield server


@pytest.fixture(scope="module")
def unguarded(tmp_path_factory):
    folder = peopled(tmp_path_factory.mktemp("unguarded"))
    with Server(folder, cors_origins="https://friend.example") as server:
        yield server


def issue(server, speaker):
    response = server.client("root", API).post("/admin/tokens", json={"speaker": speaker})
    assert response.status_code == 200, response.text
    return response.json()


def outcome(response):
    return response.status_code, None if response.is_success else response.json()["code"]


def diary(client, **options):
    return outcome(client.get("/entities/diary", **options))


SEEN, HIDDEN = (200, None), (404, "unknown-entity")
UNAUTHENTICATED = (401, "unauthenticated")


@pytest.mark.parametrize(
    ("speaker", "expected"),
    [("ann", SEEN), ("p_ann", SEEN), ("root", SEEN), ("p_bot", SEEN)]
    + [(name, HIDDEN) for name in ("zoë".encode(), "stranger", "diary", None)],
)
def test_the_api_token_or_an_open_server_speaks_as_anyone(guarded, unguarded, speaker, expected):
    assert diary(guarded.client(speaker, API)) == expected
    assert diary(unguarded.client(speaker)) == expected
    assert diary(unguarded.client(speaker, "ignored")) == expected


def test_a_speaker_is_named_once_and_in_utf8(unguarded):
    client = unguarded.client()
    assert client.post("/sparql", data=WRITE, headers={"X-Speaker-Id": "zoë".encode()}).is_success
    for names in ([b"ann", b"root"], ["zoë".encode("latin-1")]):
        assert diary(client, headers=[(b"X-Speaker-Id", n) for n in names]) == (400, "bad-speaker")


@pytest.mark.parametrize(
    "authorization", ["", "Bearer", "Bearer wrong", f"Bearer {API}x", "Basic ???", f"Token {API}"]
)
def test_a_request_without_a_valid_token_gets_401(guarded, authorization):
    response = guarded.client("root").get("/entities", headers={"Authorization": authorization})
    assert outcome(response) == UNAUTHENTICATED
    assert response.headers["WWW-Authenticate"].startswith("Basic")


def test_only_health_and_the_description_need_no_token(guarded):
    client = guarded.client("root")
    answered = {
        path
        for path, operations in client.get("/openapi.json").json()["paths"].items()
        for method in operations
        if client.request(method, path).status_code != 401
    }
    assert answered == {"/health"}


def test_the_api_token_has_a_second_name(monkeypatch):
    monkeypatch.setattr(os, "environ", {"ONTOLOGY_API_TOKEN": "old"})
    assert Settings.from_environment().api_token == "old"
    os.environ["DOXA_API_TOKEN"] = "new"
    assert Settings.from_environment().api_token == "new"


def test_a_speaker_token_speaks_only_as_its_person(guarded):
    token = issue(guarded, "ann")["token"]
    for name in (None, "ann", "p_ann"):
        assert diary(guarded.client(name, token)) == SEEN
    for name in ("root", "stranger"):
        client = guarded.client(name, token)
        assert diary(client) == outcome(client.post("/sparql", data=WRITE))
        assert diary(client) == (403, "wrong-speaker")


def test_basic_takes_a_token_as_its_password(guarded):
    assert diary(guarded.client("ann"), auth=("anything", API)) == SEEN
    assert diary(guarded.client(), auth=("", issue(guarded, "ann")["token"])) == SEEN
    assert diary(guarded.client(), auth=("ann", issue(guarded, "p_zoe")["token"])) == HIDDEN
    assert diary(guarded.client("ann"), auth=(API, "")) == UNAUTHENTICATED


def test_a_revoked_token_fails_at_once(guarded):
    made, root = issue(guarded, "ann"), guarded.client("root", API)
    ann = guarded.client(None, made["token"])
    assert diary(ann) == SEEN
    assert root.delete(f"/admin/tokens/{made['id']}").is_success
    assert diary(ann) == UNAUTHENTICATED
    assert outcome(root.delete(f"/admin/tokens/{made['id']}")) == (404, "unknown-token")


def test_a_token_does_not_pass_to_a_later_person_of_the_same_id(guarded):
    root = guarded.client("root", API)
    person = {"type": "Person", "id": "p_guest", "properties": {"name": "Guest"}}
    root.post("/entities", json=person).raise_for_status()
    guest = guarded.client(None, issue(guarded, "p_guest")["token"])
    assert diary(guest) == HIDDEN
    root.delete("/entities/p_guest").raise_for_status()
    assert diary(guest) == UNAUTHENTICATED
    root.post("/entities", json=person).raise_for_status()
    assert diary(guest) == UNAUTHENTICATED


@pytest.mark.parametrize("speaker", [None, "ann", "p_bot"])
def test_only_an_admin_manages_tokens(guarded, speaker):
    client, made = guarded.client(speaker, API), issue(guarded, "ann")
    assert client.post("/admin/tokens", json={"speaker": "root"}).status_code == 403
    assert client.get("/admin/tokens").status_code == 403
    assert client.delete(f"/admin/tokens/{made['id']}").status_code == 403


def test_no_token_is_stored_or_shown_again(guarded):
    root = guarded.client("root", API)
    made = root.post("/admin/tokens", json={"speaker": "ann"}, headers={"Idempotency-Key": "k"})
    token, listed = made.json()["token"], root.get("/admin/tokens").text
    assert made.json()["id"] in listed
    assert token not in listed
    stored = b"".join(path.read_bytes() for path in guarded.data.glob("*.sqlite*"))
    assert made.json()["id"].encode() in stored
    assert token.encode() not in stored
    assert API.encode() not in stored


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"Host": "rebound.example"}, "foreign-host"),
        ({"Host": "localhost.rebound.example:8100"}, "foreign-host"),
        ({"Origin": "https://page.example"}, "foreign-origin"),
        ({"Origin": "http://127.0.0.1:1"}, "foreign-origin"),
        ({"Origin": "null"}, "foreign-origin"),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"}, "foreign-origin"),
        ({"Sec-Fetch-Site": "same-site", "Origin": "http://localhost:1"}, "foreign-origin"),
        ({"Host": "localhost:8100", "Origin": "http://localhost:8100"}, None),
        ({"Host": "[::1]:8100"}, None),
        ({"Sec-Fetch-Site": "same-origin"}, None),
        ({"Origin": "https://friend.example"}, None),
    ],
)
def test_a_foreign_page_cannot_use_an_open_server(unguarded, headers, code):
    root, expected = unguarded.client("root"), (403 if code else 200, code)
    assert diary(root, headers=headers) == expected
    assert outcome(root.post("/sparql", data=WRITE, headers=headers)) == expected


def test_a_foreign_page_cannot_use_the_password_that_a_browser_remembers(guarded):
    page = {"Origin": "https://page.example", "Host": "doxa.example"}
    assert diary(guarded.client("ann"), headers=page, auth=("", API)) == (403, "foreign-origin")
    assert diary(guarded.client("ann", API), headers=page) == SEEN


@pytest.mark.parametrize(
    ("address", "exposed"),
    [("0.0.0.0", True), ("::", True), ("192.0.2.1", True), ("127.0.0.1", False), ("::1", False)],
)
def test_any_address_but_loopback_is_exposed(address, exposed):
    assert is_exposed(address) == exposed


@pytest.mark.parametrize("prepare", [Path, peopled], ids=["no store", "no token"])
def test_other_machines_are_served_only_with_credentials(tmp_path, prepare):
    # The port is taken, so a server that tried it first would complain of that instead.
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refused = doxa("serve", "--data", prepare(tmp_path), "--port", port, command=AS_IF_EXPOSED)
    assert refused.returncode == 1
    assert "DOXA_API_TOKEN" in refused.stderr


def test_the_token_commands_on_a_folder_and_on_a_server(tmp_path):
    folder = ["--data", peopled(tmp_path)]
    assert "Create the Person" in doxa("token", "create", "--speaker", "nobody", *folder).stderr
    admin = doxa(
        "token", "create", "--speaker", "root", "--label", "laptop", *folder
    ).stdout.strip()

    with Server(tmp_path, command=AS_IF_EXPOSED) as server:
        url = server.url
        remote = ["--url", url, "--token", admin]
        assert httpx.get(f"{url}/entities").status_code == 401
        token = doxa("token", "create", "--speaker", "ann", *remote).stdout.strip()
        with httpx.Client(base_url=url, auth=("", token)) as ann:
            assert select(ann, "SELECT * { e:diary mem:content ?c }") == [{"c": "x"}]
            rows = [line.split("\t") for line in doxa("token", "list", *remote).stdout.splitlines()]
            assert [(row[1], row[3]) for row in rows] == [("p_ann", ""), ("p_root", "laptop")]
            assert doxa("token", "revoke", rows[0][0], *remote).returncode == 0
            assert diary(ann) == UNAUTHENTICATED

            # Without its last token, a server that other machines can reach stays shut.
            httpx.delete(f"{url}/admin/tokens/{rows[1][0]}", auth=("", admin)).raise_for_status()
            assert diary(ann, headers={"X-Speaker-Id": "ann"}) == UNAUTHENTICATED

    assert "speaks as ann." in doxa("token", "create", "--speaker", "ann", *folder).stderr
    [listed] = doxa("token", "list", *folder).stdout.splitlines()
    assert doxa("token", "revoke", listed.split()[0], *folder).returncode == 0
    assert doxa("token", "revoke", listed.split()[0], *folder).returncode == 1
