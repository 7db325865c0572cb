"""Small packs on a running server, each in a namespace of its own."""

import csv
import json
import re
from itertools import count
from pathlib import Path

from doxa.rdf.vocabulary import PREFIXES
from tests.features.beliefs.support import ok

_numbers = count()


def table(name):
    """The model-labelled cases in a file beside this one."""
    with Path(__file__).with_name(name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


class Workshop:
    """In any text that it is given, `v:` is its own namespace."""

    def __init__(self, client):
        self.client, self.name = client, f"v{next(_numbers)}"

    def own(self, text):
        return re.sub(r"\bv:", f"{self.name}:", text)

    def try_install(self, turtle, **files):
        """A file `effects/Act.ru` is given as `effects_Act`."""
        prefixes = {**PREFIXES, self.name: f"urn:{self.name}:"}
        header = "".join(f"@prefix {name}: <{base}> .\n" for name, base in prefixes.items())
        suffixes = {"effects": "ru", "rules": "rq"}
        texts = {"pack.ttl": header + turtle} | {
            f"{folder}/{name}.{suffixes[folder]}": text
            for key, text in files.items()
            for folder, name in [key.split("_")]
        }
        body = {"files": {path: self.own(text) for path, text in texts.items()}}
        return self.client.put(f"/ontologies/{self.name}", json=body)

    def install(self, turtle, **files):
        return ok(self.try_install(turtle, **files))

    def try_update(self, text):
        return self.client.post("/sparql", data={"update": self.own(text)})

    def update(self, text):
        return ok(self.try_update(text))

    def rows(self, query):
        found = ok(self.client.post("/sparql", data={"query": self.own(query)}))
        return found["results"]["bindings"]

    def values(self, pattern):
        return sorted(row["v"]["value"] for row in self.rows(f"SELECT ?v {{ {pattern} }}"))

    def act(self, kind="Act", path="/actions", **fields):
        action = self.own(json.dumps({"@type": f"v:{kind}", **fields}))
        response = self.client.post(path, content=action)
        assert response.status_code in (200, 422), response.text
        return response.json()

    def validate(self, kind="Act", **fields):
        return self.act(kind, "/actions/validate", **fields)


def action_class(name="Act", **fields):
    """Each field is given with what its property shape says."""
    shapes = "".join(f" ; sh:property [ sh:path v:{key} ; {said} ]" for key, said in fields.items())
    return f"v:{name} a doxa:ActionClass, sh:NodeShape{shapes} .\n"


def constraint(query, on="Act", message="Broken."):
    return (
        f"v:{on} sh:sparql [ sh:message {json.dumps(message)} ; sh:select {json.dumps(query)} ] .\n"
    )
