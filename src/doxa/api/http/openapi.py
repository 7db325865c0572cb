"""/openapi.json: what FastAPI finds in the routes, and what all of them have in common."""

import re

from fastapi import FastAPI

from doxa.api.http.authentication import OPEN_PATHS
from doxa.results import JsonObject

DESCRIPTION = (
    "Doxa stores entities and RDF, keeps what follows from them up to date, and refuses what the "
    "ontology forbids. Name the speaker in `X-Speaker-Id`; an unknown speaker registers by "
    "creating a Person. Something hidden from the speaker answers as something absent. "
    "`GET /schema` lists the types, relations and actions."
)

_TEXT = {"type": "string"}
_ERROR = {
    "type": "object",
    "required": ["detail", "code"],
    "properties": {
        "detail": {
            "description": "The cause, the place and the remedy.",
            "anyOf": [
                _TEXT,
                {
                    "type": "object",
                    "required": ["validation_errors"],
                    "properties": {"validation_errors": {"type": "array", "items": _TEXT}},
                },
            ],
        },
        "code": _TEXT | {"description": "A stable name for the kind of error."},
        "violations": {"type": "array", "items": {"type": "object"}},
        "clashes": {"type": "array", "items": {"type": "object"}},
    },
}
_AS_ERROR = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
_REFUSALS = {
    "401": "The server needs a valid token.",
    "403": "The speaker may not do this.",
    "4XX": "The request was refused, and nothing was changed.",
    "429": "The caller is over their share. `Retry-After` gives the seconds to wait.",
    "503": "A deadline, a full queue or a failed disk. The same request may succeed later.",
}
_COMMIT = {"description": "The commit that the answer is true of.", "schema": {"type": "integer"}}
_SECURITY = {
    "bearer": {"type": "http", "scheme": "bearer", "description": "The API or a speaker token."},
    "basic": {"type": "http", "scheme": "basic", "description": "Any name, and a token."},
}


def _parameter(name: str, place: str, description: str) -> JsonObject:
    return {"name": name, "in": place, "description": description, "schema": _TEXT}


_SPEAKER = _parameter(
    "X-Speaker-Id", "header", "A Person's `speaker_id` or id. A speaker token needs none."
)
_RETRY = _parameter("Idempotency-Key", "header", "A retry with the same key changes nothing more.")
_AT = _parameter("at", "query", "Read the past: a commit, snapshot or time. Admins and agents.")


def describe(app: FastAPI) -> None:
    generate = app.openapi

    def document() -> JsonObject:
        if app.openapi_schema is None:
            _complete(generate())
        return app.openapi_schema or {}

    app.openapi = document  # type: ignore[method-assign]


def _complete(document: JsonObject) -> None:
    components = document["components"]
    components["securitySchemes"] = _SECURITY
    components["schemas"]["Error"] = _ERROR
    for unused in ("HTTPValidationError", "ValidationError"):
        components["schemas"].pop(unused, None)
    document["security"] = [{"bearer": []}, {"basic": []}, {}]
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            _summarise(operation)
            _add_responses(operation["responses"])
            if path in OPEN_PATHS:
                operation["security"] = []
                del operation["responses"]["401"]
            else:
                _add_parameters(operation, [_SPEAKER, *_by_purpose(method, path)])


def _by_purpose(method: str, path: str) -> list[JsonObject]:
    posts = {"/entities/query": [_AT], "/reports": [_AT], "/sparql": [_AT, _RETRY]}
    return [_AT] if method == "get" else posts.get(path, [_RETRY])


def _summarise(operation: JsonObject) -> None:
    if description := operation.get("description"):
        operation["summary"] = re.split(r"(?<=\.) ", " ".join(description.split()))[0]


def _add_parameters(operation: JsonObject, common: list[JsonObject]) -> None:
    own = operation.setdefault("parameters", [])
    names = {parameter["name"].lower() for parameter in own}
    own += [parameter for parameter in common if parameter["name"].lower() not in names]


def _add_responses(responses: JsonObject) -> None:
    if "HTTPValidationError" in str(responses.get("422")):
        del responses["422"]
    for status, meaning in _REFUSALS.items():
        responses.setdefault(status, {"description": meaning}).setdefault("content", _AS_ERROR)
    for status, response in responses.items():
        if status.startswith("2"):
            response.setdefault("headers", {})["Doxa-Commit"] = _COMMIT
