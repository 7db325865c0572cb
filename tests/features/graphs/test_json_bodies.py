"""Every route that takes JSON reads it in the same way."""

import re

import pytest


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('{"a": 1,\n}', "line 2, column 1"),
        ('{"approve": false, "approve": true}', "more than once"),
        ('{"files": {"a.ttl": "\\ud800"}}', "half of a surrogate pair"),
        ("[" * 5000, "DOXA_MAX_NESTING"),
    ],
    ids=["comma", "key twice", "surrogate", "deep"],
)
def test_faulty_json_is_refused_with_its_cause(ann, body, message):
    routes = [
        (method, re.sub(r"{\w+}", "x", path))
        for path, operations in ann.get("/openapi.json").json()["paths"].items()
        for method, operation in operations.items()
        if "application/json" in operation.get("requestBody", {}).get("content", {})
    ]
    assert len(routes) > 10
    for method, path in routes:
        refused = ann.request(method, path, content=body)
        assert (refused.status_code, message in refused.text) == (400, True), (path, refused.text)
