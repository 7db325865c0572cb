"""Short ways to call the entity routes."""

SPEAKERS = {
    "root": {"role_enum": "admin"},
    "bot": {"type_enum": "Agent"},
    "ann": {},
    "bob": {},
}


def ok(response):
    assert response.status_code == 200, response.text
    return response.json()


def post(client, kind, id=None, /, **properties):
    return client.post("/entities", json={"type": kind, "properties": properties, "id": id})


def create(client, kind, id=None, /, **properties):
    """The id of a new entity."""
    return ok(post(client, kind, id, **properties))["id"]


def register(server, speakers=SPEAKERS):
    """Each speaker's name is their entity id too."""
    for name, properties in speakers.items():
        create(server.client(name), "Person", name, name=name.title(), **properties)


def task(client, **properties):
    return create(client, "Task", **{"title": "A task", "status_enum": "open"} | properties)


def patch(client, id, /, **properties):
    return client.patch(f"/entities/{id}", json={"properties": properties})


def properties_of(client, id):
    return ok(client.get(f"/entities/{id}"))["properties"]


def link(client, source, relation, target, **properties):
    body = {"from_id": source, "rel_type": relation, "to_id": target, "properties": properties}
    return client.post("/relations", json=body)


def related(client, id, **parameters):
    found = ok(client.get(f"/entities/{id}/related", params=parameters))
    return sorted((r["relation"], r["direction"], r["entity"]["id"]) for r in found)


def faults(response):
    """The validation errors of a 422, as one text."""
    assert response.status_code == 422, response.text
    return "\n".join(response.json()["detail"]["validation_errors"])


def update(client, text):
    return client.post("/sparql", data={"update": text})


def ask(client, pattern):
    return ok(client.post("/sparql", data={"query": f"ASK {{ {pattern} }}"}))["boolean"]


def commit_of(client):
    return int(client.get("/health").headers["Doxa-Commit"])


def ids(response):
    return [entity["id"] for entity in ok(response)]


def transaction(client, status):
    account = create(client, "Account", service="bank", username="me")
    deal = {"type_enum": "buy", "account": account, "timestamp": "2026-01-02T03:04:05Z"}
    return create(client, "Transaction", **deal, status_enum=status), account
