"""Ask in plain words, and get what an agent's recall would."""

from typing import Any

from starlette.responses import Response

from doxa.api.console.guard import guarded_router
from doxa.api.console.paging import Offset
from doxa.api.console.reads import memories
from doxa.api.console.visits import Visit, Visiting
from doxa.errors import BadInput, Invalid, NotFound
from doxa.features.search.recall import asking
from doxa.features.search.recall.questions import Question

router = guarded_router()


@router.get("/recall")
def recall(
    visit: Visiting,
    q: str = "",
    type: str = "",
    about: str = "",
    since: str = "",
    until: str = "",
    offset: Offset = 0,
) -> Response:
    asked = {"q": q, "type": type, "about": about, "since": since, "until": until}
    if not q.strip():
        return visit.page("recall", asked)
    try:
        kind, subject = visit.session.read(memories.spelt_out, type.strip(), about.strip())
        size = Question.limit
        question = Question(q, kind, subject, since or None, until or None, size + 1, offset)
        return visit.page(
            "recall", asked | _answer(visit, question, size), offset=offset, size=size
        )
    except (BadInput, Invalid, NotFound) as error:
        return visit.page("recall", asked | {"error": error.as_json()}, error.status)


def _answer(visit: Visit, question: Question, size: int) -> dict[str, Any]:
    found = asking.ask(visit.session, question)
    terms = [f"<{it['iri']}>" for hit in found[:size] for it in (hit, *hit["linked"])]
    return {
        "hits": memories.with_decimals_as_text(found[:size]),
        "more": len(found) > size,
        "labels": visit.session.read(memories.labels, terms, visit.languages),
    }
