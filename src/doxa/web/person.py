"""The person behind an MCP client, as a tool sees them.

A tool never waits for an answer. It raises `Unanswered`, and is run again from its start once the
answer has come, so whatever it checked is checked again.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from doxa.results import JsonSchema


class Question(NamedTuple):
    """A form with one field."""

    message: str
    field: str
    schema: JsonSchema

    @classmethod
    def yes_or_no(cls, message: str) -> Self:
        return cls(message, "confirm", {"type": "boolean", "title": "Go ahead"})

    @property
    def key(self) -> str:
        """Ties an answer to the very question that was shown, on whichever node it arrives."""
        return hashlib.sha256(json.dumps(self).encode()).hexdigest()[:32]

    @property
    def form(self) -> JsonSchema:
        return {"type": "object", "properties": {self.field: self.schema}, "required": [self.field]}


class Answer(NamedTuple):
    action: str
    """`accept`, `decline` or `cancel`; `unavailable` if the client cannot ask."""
    content: Mapping[str, Any] = {}

    def to(self, question: Question) -> Any:
        """What the person entered, or None unless they accepted."""
        return self.content.get(question.field) if self.action == "accept" else None

    @property
    def refusal(self) -> str:
        """Why it counts as a no."""
        return {
            "cancel": "The person closed the question without answering.",
            "unavailable": "This client cannot ask the person.",
        }.get(self.action, "The person declined.")


class Unanswered(Exception):
    def __init__(self, question: Question) -> None:
        self.question = question


@dataclass(frozen=True)
class Person:
    is_reachable: bool
    answers: Mapping[str, Answer]

    def has_answered(self, question: Question) -> bool:
        return question.key in self.answers

    def ask(self, question: Question) -> Answer:
        if not self.is_reachable:
            return Answer("unavailable")
        if not self.has_answered(question):
            raise Unanswered(question)
        return self.answers[question.key]
