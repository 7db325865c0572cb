"""Who changed an entity, when, and from what to what."""

from starlette.responses import Response

from doxa.api.console.guard import guarded_router
from doxa.api.console.paging import Offset
from doxa.api.console.reads import memories
from doxa.api.console.visits import Visiting

router = guarded_router()


@router.get("/entities/{id}/history")
def history(visit: Visiting, id: str, offset: Offset = 0) -> Response:
    found = visit.session.read(memories.history_of, id, offset, visit.languages)
    return visit.page("history", found, offset=offset)
