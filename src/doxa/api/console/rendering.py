"""Fill a template, with everything escaped."""

import json
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.responses import HTMLResponse

from doxa.api.console import links, sentences, wording
from doxa.rdf.terms import is_literal

_TEMPLATES = Environment(
    loader=PackageLoader("doxa.api.console"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(link=links.link, page_of=links.page_of)
_TEMPLATES.globals.update(reason=sentences.reason, verb=sentences.verb)
_TEMPLATES.tests.update(literal=is_literal, definition=sentences.is_definition)
_TEMPLATES.filters.update(
    blanks=wording.blanks,
    counted=wording.counted,
    graph_in_words=wording.graph_in_words,
    in_words=wording.in_words,
    moment=wording.moment,
    as_json=lambda value: json.dumps(value, indent=2, ensure_ascii=False),
)


def render(template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.get_template(f"{template}.html").render(values), status)
