"""Start the embedder, if there is a model."""

from doxa.txn.services import Service
from doxa.txn.session import Session


def start(session: Session) -> Service | None:
    if not session.settings.embedding_model:
        return None
    from doxa.features.search.recall import embedder, model  # Both are slow to import.

    return embedder.Embedder(session, model.load(session.settings))
