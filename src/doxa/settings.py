"""Every setting and limit, declared once. `query_timeout` is read from `DOXA_QUERY_TIMEOUT`."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime, timedelta
from operator import mul
from typing import Any, Self, TypeVar

from doxa.errors import BadInput

T = TypeVar("T")
MIB = 1024 * 1024
_ROOT_PATH = re.compile(r"(/\.*[\w~-][\w.~-]*)*/?", re.ASCII)
_DURATION = re.compile(
    r"P(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?)?"
    r"|(?:(\d+)w)?(?:(\d+)d)?(?:(\d+)h)?(?:(\d+)m)?(?:([\d.]+)s?)?"
)
_DAY = 86_400
_SECONDS_IN_UNIT = (366 * _DAY, 31 * _DAY, *(7 * _DAY, _DAY, 3600, 60, 1) * 2)
"""For each group of the pattern. A year and a month count as long ones, so nothing goes early."""
_LONGEST_DURATION = 1000 * 366 * _DAY
_TRIPLES_PER_MB, _QUADS_PER_MB = 400, 150
"""Triples of a closure, and quads of a batch along with what they usually entail."""
_RESERVED_MB = 800
"""Of a writer's memory, for Python and for the buffers that Oxigraph's bulk writes set aside."""


def _setting(default: T, meaning: str, choices: tuple[str, ...] = (), secret: bool = False) -> T:
    return field(
        default=default, repr=not secret, metadata={"meaning": meaning, "choices": choices}
    )


@dataclass(frozen=True, kw_only=True)
class Settings:
    api_token: str = _setting("", "The token of a gateway that may speak as anyone.", secret=True)
    registration: str = _setting(
        "open", "Whether a newcomer may register after set-up.", choices=("open", "closed")
    )
    cors_origins: str = _setting(
        "", "Origins whose pages may call the server, separated by commas, or * for all."
    )
    root_path: str = _setting("", "The path under which a proxy serves Doxa, such as /doxa.")
    request_log: str = _setting(
        "on", "Whether a server writes a line for each request.", choices=("on", "off")
    )
    log_url: str = _setting("", "The PostgreSQL database of a log that nodes share.", secret=True)
    shadow: str = _setting(
        "", "Packs whose calls go ahead whatever the verdict, separated by commas."
    )
    clock: str = _setting("", "A time at which the clock stands still, for tests and replays.")

    log_timeout: float = _setting(10.0, "Seconds that PostgreSQL may take to answer.")
    log_lease: float = _setting(10.0, "Seconds that a stalled node keeps the shared log's lock.")
    shutdown_timeout: int = _setting(20, "Seconds that a stopping server waits for requests.")
    query_timeout: float = _setting(30.0, "Seconds that a read may take.")
    write_timeout: float = _setting(120.0, "Seconds that a write may take.")
    load_timeout: float = _setting(3600.0, "Seconds that a load or pack install may take.")
    hold_timeout: float = _setting(300.0, "Seconds after which a call still held is unknown.")
    conflict_wait: float = _setting(1.0, "Seconds that an action waits for calls in its way.")
    console_sign_in: int = _setting(43_200, "Seconds that a sign-in to the console lasts.")

    readers: int = _setting(4, "Reader processes, started as they are needed.")
    max_waiting: int = _setting(256, "Requests that may wait for a reader, or for the writer.")
    max_speaker_requests: int = _setting(
        128, "Reads that one speaker may have under way, and likewise writes."
    )
    max_anonymous_requests: int = _setting(
        100, "Reads that all anonymous callers together may have under way, and likewise writes."
    )
    max_writer_hold: float = _setting(
        5.0, "Seconds after which a write is stopped if another speaker waits. Not an admin's."
    )
    writer_share: float = _setting(
        0.05, "Part of the time for which one speaker's slow writes may keep others waiting."
    )
    reader_memory_mb: int = _setting(4096, "Memory of one reader.")
    writer_memory_mb: int = _setting(16384, "Memory of the writer, and likewise of the loader.")
    load_batch: int = _setting(
        1_000_000, "Quads of a load that are reasoned over at once, if the memory allows as many."
    )
    small_load_bytes: int = _setting(
        MIB, "Size from which a load or import runs beside the writer, and holds no write up."
    )
    max_clone_drift: int = _setting(
        500_000, "Quads that a reader or the writer applies before it gets a fresh clone."
    )

    max_derived: int = _setting(2_000_000, "Triples that one write may derive.")
    max_derived_per_quad: int = _setting(
        50, "Triples that a write may derive for each quad it adds, where that allows more."
    )
    max_derived_in_beliefs: int = _setting(
        100_000, "Triples that a write may derive in another's beliefs before it sets them aside."
    )
    max_listed_faults: int = _setting(1000, "Faults in records that one import lists.")
    max_proof_depth: int = _setting(150, "Levels of a proof that one explanation shows.")
    max_proof_steps: int = _setting(10_000, "Steps of a proof that one explanation shows.")
    max_clashes: int = _setting(100, "Clashes that one answer lists, each with its proof.")
    max_tool_items: int = _setting(100, "Items on one page of an MCP tool's result.")
    max_tool_characters: int = _setting(50_000, "Size of an MCP tool's result.")
    max_mcp_sessions: int = _setting(10_000, "Open MCP sessions, for protocols that have them.")
    mcp_session_timeout: float = _setting(1800.0, "Seconds that an idle MCP session is kept.")
    max_hits: int = _setting(1000, "Hits on one page of a search.")
    console_rows: int = _setting(1000, "Rows in one table of the console.")
    console_page: int = _setting(50, "Members, hits or changes on one page of the console.")
    console_kept: int = _setting(16_000_000, "Characters of long queries that the console keeps.")
    prefix_bytes: int = _setting(65_536, "Bytes at a loaded file's head searched for prefixes.")
    console_calls: int = _setting(10_000, "Calls that the console's report on shadow mode reads.")
    console_nodes: int = _setting(200, "Nodes in the console's drawing of a belief state.")
    max_search_words: int = _setting(200, "Words in one search or question.")
    max_recalled_links: int = _setting(10, "Linked entities that come with one hit of a recall.")
    max_recalled_value: int = _setting(1000, "Characters in a property that comes with a hit.")
    embedding_model: str = _setting(
        "", "A model for recall by meaning: its name on the Hugging Face hub, or a folder."
    )
    embedding_tokens: int = _setting(256, "Tokens at the start of a text that the model reads.")
    max_violations: int = _setting(500, "Violations that one verdict lists, and likewise warnings.")
    max_call_trials: int = _setting(
        400, "Effects that are tried to judge one action beside the held calls that bear on it."
    )
    max_checked_actions: int = _setting(1000, "Past actions that one check of a pack tries.")
    max_anonymous_verdicts: int = _setting(
        10_000, "Verdicts of anonymous callers that are kept. The oldest make room."
    )
    keep_verdicts: str = _setting(
        "", "How long verdicts and idempotency keys are kept, such as P90D. By default, for ever."
    )
    max_snapshots: int = _setting(100, "Snapshots that one speaker may keep.")
    max_snapshot_name: int = _setting(200, "Characters in a snapshot's name.")
    max_changes: int = _setting(1_000_000, "Triples in one diff, or commits in one list.")
    max_followed_triples: int = _setting(
        100_000, "Triples that one commit may change and still be listed by /changes."
    )
    max_followers: int = _setting(
        100, "Waits and streams that one speaker may have open at /changes."
    )
    max_wait: float = _setting(300.0, "Seconds that one request may wait for a change.")
    changes_window: float = _setting(
        3600.0, "Seconds that users and anonymous callers may look back at /changes."
    )
    changes_poll: float = _setting(
        0.05, "Seconds between looks for a new commit, while a request waits."
    )
    changes_heartbeat: float = _setting(
        15.0, "Seconds that a stream of changes stays silent at most."
    )
    max_body_bytes: int = _setting(16 * MIB, "Size of a request body, graph uploads aside.")
    max_action_bytes: int = _setting(MIB, "Size of one action, which its verdict keeps.")
    max_upload_bytes: int = _setting(4096 * MIB, "Size of a graph upload, once decompressed.")
    max_result_bytes: int = _setting(2048 * MIB, "Size of a query's result.")
    max_upload_files: int = _setting(10_000, "Files in one multipart upload.")
    max_nesting: int = _setting(100, "Depth of nesting in JSON, SPARQL or RDF/XML.")
    max_sparql_tokens: int = _setting(
        5000, "Tokens in a query or update operation, aside from data, templates and lists."
    )
    max_sparql_call_nesting: int = _setting(
        16, "Depth of REPLACE, SUBSTR, REGEX and `!`, where each level doubles the parsing time."
    )

    @classmethod
    def from_environment(cls, **overrides: Any) -> Self:
        """Read `DOXA_*` variables. Keyword arguments win over them."""
        environment = {"DOXA_API_TOKEN": os.environ.get("ONTOLOGY_API_TOKEN", "")} | {
            name: text for name, text in os.environ.items() if text
        }
        values = {}
        for setting in fields(cls):
            if text := environment.get(variable(setting.name)):
                values[setting.name] = _convert(setting.name, text, type(setting.default))
        return cls(**values | overrides)

    def __post_init__(self) -> None:
        for setting in fields(self):
            value, choices = getattr(self, setting.name), setting.metadata["choices"]
            if choices and value not in choices:
                raise _bad_setting(setting.name, value, " or ".join(choices))
            if not isinstance(value, str) and not value > 0:
                raise _bad_setting(setting.name, value, "above 0")
        if not _ROOT_PATH.fullmatch(self.root_path):
            expected = "a path like /doxa, of letters, digits and - . _ ~"
            raise _bad_setting("root_path", self.root_path, expected)
        _ = self.verdict_lifetime  # Refuses one that is no duration.
        try:
            self.now()
        except (ValueError, OverflowError):
            raise _bad_setting("clock", self.clock, "a time like 2024-05-15T15:00:00Z") from None

    def now(self) -> datetime:
        """The time, unless the clock is stopped. A time without a zone is in UTC."""
        if not self.clock:
            return datetime.now(UTC)
        stopped = datetime.fromisoformat(self.clock)
        return stopped.replace(tzinfo=stopped.tzinfo or UTC).astimezone(UTC)

    def is_in_shadow(self, pack: str) -> bool:
        return pack in map(str.strip, self.shadow.split(","))

    @property
    def verdict_lifetime(self) -> timedelta | None:
        return _duration("keep_verdicts", self.keep_verdicts) if self.keep_verdicts else None

    @property
    def triples_in_memory(self) -> int:
        return self._working_mb * _TRIPLES_PER_MB

    @property
    def batch_quads(self) -> int:
        return min(self.load_batch, self._working_mb * _QUADS_PER_MB)

    @property
    def _working_mb(self) -> int:
        return max(self.writer_memory_mb - _RESERVED_MB, self.writer_memory_mb // 8, 1)

    def cite(self, name: str) -> str:
        """A limit as its refusal names it: `DOXA_READERS=4`."""
        return f"{variable(name)}={getattr(self, name):.15g}"


def variable(name: str) -> str:
    return f"DOXA_{name.upper()}"


def _convert(name: str, text: str, kind: type) -> Any:
    try:
        return kind(text.strip())
    except ValueError:
        raise _bad_setting(name, text, "a whole number" if kind is int else "a number") from None


def _duration(name: str, text: str) -> timedelta:
    if match := _DURATION.fullmatch(str(text)):
        with suppress(ValueError):
            amounts = (float(amount or 0) for amount in match.groups())
            if 0 < (seconds := sum(map(mul, amounts, _SECONDS_IN_UNIT))) <= _LONGEST_DURATION:
                return timedelta(seconds=seconds)
    raise _bad_setting(name, text, "a duration above 0, such as P90D, PT12H, 90d or 3600")


def _bad_setting(name: str, value: object, expected: str) -> BadInput:
    return BadInput("bad-setting", f"{variable(name)} is {value!r}, but must be {expected}.")
