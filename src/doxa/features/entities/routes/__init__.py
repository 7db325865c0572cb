"""Entities, their relations, and helpers."""

from fastapi import APIRouter

from doxa.features.entities.routes import entities, helpers, relations

router = APIRouter()
router.include_router(entities.router)
router.include_router(relations.router)
router.include_router(helpers.router)
