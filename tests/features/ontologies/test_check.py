"""`doxa ontology check`: a pack by itself, and against a store."""

import pytest

from doxa import KnowledgeBase, features
from doxa.features.ontologies.examples import try_alone
from doxa.packs.pack import Pack, read_pack, shipped_packs
from doxa.settings import Settings
from tests.features.ontologies.support import HEADER, LIBRARY, changed, saved
from tests.servers import doxa

FORTNIGHT = changed("sh:maxInclusive 28", "sh:maxInclusive 14", changed('"days": 21', '"days": 7'))
LONG_TITLES = changed("sh:datatype xsd:string ; sh:minCount", "sh:minLength 4 ; sh:minCount")


def loan(book, days):
    return {"@type": "Lend", "book": f"lib:{book}", "days": days}


@pytest.mark.parametrize("name", shipped_packs())
def test_a_shipped_pack_passes_its_check(name):
    pack = read_pack(name)
    found = try_alone(pack, [], Settings(), features.modules("policies"))
    assert (found.problems, found.warnings) == ([], [])
    actions = [path for path in pack.files if path.startswith("examples/") and ".json" in path]
    assert len(found.confirmed) == len(actions)


def test_the_command_fails_for_each_example_whose_verdict_changed(tmp_path):
    pack = saved(tmp_path, changed("sh:minInclusive 1 ; sh:maxInclusive 28", "sh:minInclusive 30"))
    result = doxa("ontology", "check", pack)
    assert result.returncode == 1
    first, second, last = result.stdout.splitlines()
    assert first.startswith("FAILED  library/examples/conforming/three-weeks.json: it should conf")
    assert "not 21" in first
    assert second.endswith("a-year.json: it should be refused, but it conforms.")
    assert last == "library failed its check."


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        (changed("sh:maxCount 2", "sh:maxcount 2"), "the nearest name is sh:maxCount"),
        (changed('; lib:title "Emma"', ""), "the sample data is refused"),
        (changed('"Emma" .', '"Emma'), "examples/books.ttl"),
        (changed('"days": 365}', '"days": 365'), "a-year.json: it cannot be read"),
        (LIBRARY | {"examples/refuse/late.json": "{}"}, "late.json: this example would not be"),
    ],
)
def test_a_slip_is_a_problem_that_names_its_cause(files, problem):
    [found] = try_alone(
        Pack("library", files), [], Settings(), features.modules("policies")
    ).problems
    assert problem in found


def test_a_pack_is_tried_beside_those_that_it_builds_on(tmp_path, library):
    files = {
        "short.ttl": HEADER + "lib:Short sh:targetClass lib:Lend ; "
        "sh:property [ sh:path lib:days ; sh:maxInclusive 7 ] .",
        "examples/books.ttl": LIBRARY["examples/books.ttl"],
        "examples/conforming/a-week.json": '{"@type": "Lend", "book": "lib:emma", "days": 7}',
        "examples/refused/too-long.json": '{"@type": "Lend", "book": "lib:emma", "days": 8}',
    }
    pack = saved(tmp_path, files, encoding="utf-8-sig", newline="\r\n").rename(tmp_path / "short")
    result = doxa("ontology", "check", pack, "--ontology", library)
    assert (result.returncode, result.stdout.count("ok  ")) == (0, 2), result


def test_a_server_tries_its_data_for_an_admin_and_stays_as_it_was(server, tmp_path):
    ada, path = server.client("ada"), "/ontologies/library/check"
    before = ada.get("/schema")
    assert server.client().post(path, json={"files": LIBRARY}).status_code == 403
    assert ada.post(path, json={"files": LIBRARY}).json()["problems"] == []
    [problem] = ada.post(path, json={"files": {"books.ttl": "not Turtle"}}).json()["problems"]
    assert problem.startswith("library/books.ttl")

    pack = saved(tmp_path, LONG_TITLES)
    result = doxa("ontology", "check", pack, "--url", server.url, "--speaker", "ada")
    assert result.returncode == 1
    assert "FAILED  The stored data does not fit" in result.stdout and "lib:kim" in result.stdout
    after = ada.get("/schema")
    assert (after.text, after.headers["doxa-commit"]) == (
        before.text,
        before.headers["doxa-commit"],
    )


def test_past_actions_are_judged_against_the_data_of_their_day(tmp_path, library):
    data, stricter = tmp_path / "store", saved(tmp_path / "stricter", FORTNIGHT)
    looser = saved(tmp_path / "looser", changed("sh:maxInclusive 28", "sh:maxInclusive 60"))
    with KnowledgeBase(data) as kb:
        kb.validate(loan("emma", 7))  # Of no known type as yet.
        kb.install(library)
        kb.load(library / "examples/books.ttl")
        too_long, lent = kb.validate(loan("emma", 40)), kb.propose(loan("emma", 21))
        assert lent["committed"] and not kb.validate(loan("emma", 7))["conforms"]

        same = kb.check(library)
        assert (same["problems"], same["warnings"]) == ([], [])
        assert same["confirmed"][-1] == "Past actions that keep their verdict: 3."
        assert kb.check(looser)["problems"] == [
            f"The past action {too_long['id']} (lib:Lend) would now conform."
        ]
        [problem] = kb.check(stricter)["problems"]
        assert f"{lent['id']} (lib:Lend) would now be refused" in problem and "not 21" in problem
        kb.install(stricter)

    result = doxa("ontology", "check", stricter, "--data", data, max_checked_actions=2)
    assert result.returncode == 0
    assert f"warning {problem} The installed packs say the same." in result.stdout
    assert "DOXA_MAX_CHECKED_ACTIONS=2" in result.stdout
