import pytest

from tests.servers import Server

LIBRARY = """
@prefix : <urn:x:> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:lemon a :Tree ; rdfs:label "Lemon tree" ; rdfs:comment "Needs watering twice a week" .
:tart a :Recipe ; rdfs:label "Tart" ; rdfs:comment "Zest one lemon. Crème fraîche on top" .
:tokyo rdfs:label "東京都の地図"@ja ; :population 14000000 .
:odd rdfs:label "a AND b NOT \\"c\\" (d*) text:e" .
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("search"), max_hits=150, max_search_words=20) as server:
        for name, role in (("root", "admin"), ("ann", "user"), ("bob", "user")):
            create(server.client(name), "Person", name=name, role_enum=role)
        upload(server, "urn:x:library", LIBRARY)
        yield server


def create(client, type, **properties):
    response = client.post("/entities", json={"type": type, "properties": properties})
    assert response.status_code == 200, response.text
    return response.json()["id"]


def upload(server, graph, turtle, **options):
    response = server.client("root").put(
        "/store",
        params={"graph": graph, **options},
        content=turtle,
        headers={"Content-Type": "text/turtle"},
    )
    assert response.is_success, response.text


def found(client, q, **options):
    response = client.get("/search", params={"q": q, **options})
    assert response.status_code == 200, response.text
    return [hit["id"] or hit["iri"] for hit in response.json()]


def test_a_hit_describes_its_entity(server):
    ann = server.client("ann")
    note = create(ann, "Note", title="Boiler", content="The valve leaks", tags=["z", "plumbing"])
    owner = ann.get("/entities/ann").json()["id"]
    assert ann.get("/search", params={"q": "leaking valves"}).json() == [
        {
            "iri": f"urn:doxa:entity:{note}",
            "id": note,
            "type": "Note",
            "label": "Boiler",
            "snippet": "Boiler · The valve leaks · plumbing · z",
            "graph": f"urn:doxa:graph:{owner}:public",
        }
    ]


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("lemon", ["lemon", "tart"]),
        ("LEMON zest", ["tart"]),
        ("watered", ["lemon"]),
        ("creme fraiche", ["tart"]),
        ("東京", ["tokyo"]),
        ("京東", []),
        ("14000000", []),
        ("lemon OR tart", []),
        ('NOT "c (d*) text:e', ["odd"]),
        ('" * \0 -', []),
        ("", []),
    ],
)
def test_all_words_must_occur_and_none_is_an_operator(server, words, names):
    assert found(server.client(), words) == [f"urn:x:{name}" for name in names]


@pytest.mark.parametrize(
    ("text", "finds", "misses"),
    [
        ("회의는 금요일에 열립니다", ["회의", "금요일"], ["회사"]),
        ("사회 의식", ["사회", "의식"], ["회의"]),
        ("Slack에서 공유했다", ["Slack", "공유"], []),
        ("ฉันชอบกาแฟร้อน", ["กาแฟ", "กาแฟร้อน"], ["กา", "รอน"]),
        ("दिन अच्छा था", ["दिन"], ["दान", "दीन"]),
        ("C#", ["c#", "C"], ["C++"]),
        ("C++20で書く", ["c++", "書く"], ["C#"]),
        ("launch day 🚀", ["🚀"], ["🥳"]),
        ("great🥳party", ["party", "great", "🥳"], []),
        ("Well done 👍🏽❤️ 🇫🇷", ["👍", "❤", "🇫🇷"], ["🇫🇮"]),
        ("Αθήνα, οδός", ["αθηνα", "ΟΔΟΣ"], []),
        ("Ёлка, мой", ["елка", "МОЙ"], ["мои"]),
        ("مُحَمَّد ٢٠٢٦", ["محمد", "2026"], []),
        ("שָׁלוֹם", ["שלום"], []),
        ("Tromsø, Łódź, Straße, İzmir", ["tromso", "lodz", "STRASSE", "izmir"], []),
        ("Đà Nẵng", ["da nang"], []),
        ("Hawai\u02bbi, Kai\u02bcs м\u02bcяч", ["hawaii", "kai", "м'яч"], []),
        ("ＡＢＣ１２３ ｶﾞｽ", ["abc123", "ガス"], ["カス"]),
        ("Cafe\u0301 co\u00adoperation Doxa™", ["café", "cooperation", "doxa"], []),
    ],
)
def test_every_script_is_found_and_shown_as_written(server, text, finds, misses):
    ann = server.client("ann")
    note = create(ann, "Note", content=text)
    for words in finds:
        for path in ("/search", "/recall"):
            hits = ann.get(path, params={"q": words}).json()
            assert [hit["snippet"] for hit in hits if hit["id"] == note] == [text], (path, words)
    assert [words for words in misses if note in found(ann, words)] == []
    ann.delete(f"/entities/{note}").raise_for_status()


@pytest.mark.parametrize("type", ["Recipe", "urn:x:Recipe", "<urn:x:Recipe>"])
def test_a_type_narrows_the_hits(server, type):
    assert found(server.client(), "lemon", type=type) == ["urn:x:tart"]


def test_hits_follow_patches_visibility_and_deletes(server):
    ann, everyone = server.client("ann"), [server.client(n) for n in (None, "bob", "ann", "root")]
    note = create(ann, "Note", content="quince")
    path = f"/entities/{note}"
    before = ann.get(path).headers["Doxa-Commit"]
    for visibility, readers in (("family", 3), ("private", 2), ("public", 4)):
        ann.patch(path, json={"properties": {"visibility": visibility}}).raise_for_status()
        assert [found(c, "quince") for c in everyone] == [[]] * (4 - readers) + [[note]] * readers
    ann.patch(path, json={"properties": {"content": "medlar"}}).raise_for_status()
    assert (found(ann, "quince"), found(ann, "medlar")) == ([], [note])
    ann.delete(path).raise_for_status()
    assert found(ann, "medlar") == []
    assert found(server.client("root"), "quince", at=before) == [note]


def test_hits_follow_the_audience_of_a_loaded_graph(server):
    for visibility, hits in (("public", ["urn:x:s"]), ("family", []), ("public", ["urn:x:s"])):
        upload(server, "urn:x:diary", '<urn:x:s> <urn:x:p> "damson" .', visibility=visibility)
        assert found(server.client(), "damson") == hits
        assert found(server.client("bob"), "damson") == ["urn:x:s"]


def test_only_the_believer_finds_a_belief(server):
    update = 'INSERT DATA { <urn:x:s> <urn:x:p> "gooseberry" }'
    server.client("bob").post("/sparql", data={"update": update}).raise_for_status()
    hits = [found(server.client(name), "gooseberry") for name in ("bob", "ann", "root", None)]
    assert hits == [["urn:x:s"], [], [], []]


def test_pages_hold_each_visible_hit_once(server):
    for visibility in ("public", "private"):
        turtle = "".join(f'<urn:x:{visibility}{n:03}> <urn:x:p> "sloe" .' for n in range(150))
        upload(server, f"urn:x:{visibility}", turtle, visibility=visibility)
    pages = [found(server.client("ann"), "sloe", limit=70, offset=n) for n in (0, 70, 140)]
    assert [hit for page in pages for hit in page] == [f"urn:x:public{n:03}" for n in range(150)]


@pytest.mark.parametrize(
    ("options", "setting"),
    [
        ({"q": "a", "limit": 151}, "DOXA_MAX_HITS=150"),
        ({"q": " ".join(map(str, range(21)))}, "DOXA_MAX_SEARCH_WORDS=20"),
    ],
)
def test_a_limit_names_its_setting(server, options, setting):
    response = server.client().get("/search", params=options)
    assert response.status_code == 422
    assert setting in response.json()["detail"]
