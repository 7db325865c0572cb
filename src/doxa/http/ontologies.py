"""Ontology packs."""

from typing import Annotated, Any

from fastapi import APIRouter, Body

from doxa.http.context import Doxa
from doxa.packs.pack import Pack

router = APIRouter(tags=["ontologies"])


@router.put("/ontologies/{name}")
def install_pack(
    doxa: Doxa, name: str, files: Annotated[dict[str, str], Body(embed=True)]
) -> dict[str, Any]:
    """Install a pack, given the text of each of its files by path. Admins only."""
    return doxa.ontologies.install(Pack(name, files))
