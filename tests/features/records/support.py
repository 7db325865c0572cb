"""Records of the pack `depot`, in and out."""

import json
from decimal import Decimal
from pathlib import Path
from urllib.parse import quote

from doxa.rdf.json_text import to_json

DEPOT = Path(__file__).parent / "depot"


def post(client, kind, records, **options):
    return client.post(f"/records/{kind}", params=options, content=to_json(records))


def counts(response):
    assert response.status_code == 200, response.text
    names = "added", "changed", "unchanged", "removed", "skipped"
    return {name: response.json()[name] for name in names if response.json()[name]}


def record(client, kind, *key):
    """None if there is none."""
    parts = (quote(str(part), safe="").replace(".", "%2E") for part in key)
    response = client.get(f"/records/{kind}/{'/'.join(parts)}")
    if response.status_code == 404:
        return None
    assert response.status_code == 200, response.text
    return json.loads(response.text, parse_float=Decimal)


def places(response):
    return [(fault["row"], fault["field"]) for fault in response.json()["faults"]]
