"""Where in a long list a page begins."""

from typing import Annotated

from fastapi import Query

Offset = Annotated[int, Query(ge=0, lt=2**53)]
