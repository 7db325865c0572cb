import json
from itertools import count
from pathlib import Path

from tests.features.beliefs.support import ok
from tests.servers import select

DESK = Path(__file__).parent / "desk"
PREFIXES = "PREFIX shop: <https://shop.example.org/> PREFIX desk: <https://desk.example.org/>\n"

_numbers = count()


def fresh(stem):
    return f"{stem}-{next(_numbers)}"


def load(client, turtle, visibility="public"):
    """Into a new graph."""
    place = {"graph": fresh("urn:x:graph"), "visibility": visibility, "format": "turtle"}
    return ok(client.post("/store", params=place, content=PREFIXES + turtle))


def order(admin, total="100.00", status="Delivered", **options):
    name = fresh("shop:order")
    said = f"a shop:Order ; shop:customer shop:ada ; shop:total {total} ; shop:status shop:{status}"
    load(admin, f"{name} {said} .", **options)
    return name


def room(admin, more="", **options):
    name = fresh("desk:room")
    load(admin, f"{name} a desk:Room ; {more} .", **options)
    return name


def refund(order, amount=1, **more):
    return {"@type": "Refund", "forOrder": order, "amount": amount, **more}


def refund_text(order, amount):
    """With the amount as raw JSON, which no float has rounded."""
    return f'{{"@type": "Refund", "forOrder": "{order}", "amount": {amount}}}'


def booking(room, seats=2):
    return {"@type": "Book", "room": room, "seats": seats}


def send(client, action, path="/actions", **options):
    body = action if isinstance(action, str | bytes) else json.dumps(action)
    return client.post(path, content=body, **options)


def validate(client, action):
    response = send(client, action, "/actions/validate")
    verdict = response.json()
    assert response.status_code == (200 if verdict.get("conforms") else 422), response.text
    assert verdict["committed"] is False
    return verdict


def committed(client, action, **options):
    response = send(client, action, **options)
    assert (response.status_code, response.json().get("committed")) == (200, True), response.text
    return response.json()


def refused(client, action):
    response = send(client, action)
    assert response.status_code == 422, response.text
    verdict = response.json()
    assert (verdict["conforms"], verdict["committed"]) == (False, False)
    return verdict


def failed_shapes(verdict):
    return [violation["shape"] for violation in verdict["violations"]]


def values(client, pattern):
    return sorted(row["v"] for row in select(client, f"SELECT ?v {{ {pattern} }}"))


def head(client):
    return int(client.get("/health").headers["Doxa-Commit"])
