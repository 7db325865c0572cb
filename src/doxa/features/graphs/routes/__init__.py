"""The SPARQL and Graph Store protocols, and questions about reasoning."""

from fastapi import APIRouter

from doxa.features.graphs.routes import reasons, sparql, store

router = APIRouter()
router.include_router(sparql.router)
router.include_router(store.router)
router.include_router(reasons.router)
