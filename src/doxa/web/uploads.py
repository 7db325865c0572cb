"""Put uploaded files on disk, where the writer parses them."""

import hashlib
import tempfile
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

from multipart import MultipartError, MultipartSegment, PushMultipartParser, parse_options_header
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.requests import Request

from doxa.access.speakers import Scope, Tier
from doxa.errors import BadInput, TooLarge, UnsupportedFormat
from doxa.rdf.formats import Format, Source, compression_of
from doxa.settings import Settings
from doxa.store.failures import explain
from doxa.txn.session import Session
from doxa.web.bodies import limited
from doxa.web.documents import media_type_of

_ENCODINGS = {"identity": None, "gzip": "gz", "gz": "gz", "bzip2": "bz2", "bz2": "bz2", "xz": "xz"}


@dataclass
class Upload:
    """A request's body, or one part of it."""

    path: Path
    headers: Headers
    filename: str = ""
    part: str = ""
    """The name of its field in the form."""
    digest: Any = field(default_factory=hashlib.sha256)

    @property
    def identity(self) -> tuple[str, ...]:
        """The same for the same upload sent again, whatever its multipart boundary."""
        return self.filename, media_type_of(self.headers), self.digest.hexdigest()

    def source(
        self, format: Format | None, base: str | None, url: str, settings: Settings
    ) -> Source:
        """Without a `base`, relative IRIs resolve as if the file stood at, or under, `url`."""
        name = self.filename or "the request body"
        source = Source(self.path, name, format or self._format(), compression=self._compression())
        if self.filename:
            url = (
                self.headers.get("content-location") or f"{url.rstrip('/')}/{quote(self.filename)}"
            )
        return replace(source, base=base or url, max_bytes=settings.max_upload_bytes)

    def _format(self) -> Format:
        """Clients guess a part's media type, so its file name goes first."""
        media_type = media_type_of(self.headers)
        try:
            return Format.of_path(self.filename)
        except UnsupportedFormat:
            if self.filename and media_type in ("", "application/octet-stream"):
                raise
        return Format.of_media_type(media_type)

    def _compression(self) -> str | None:
        encoding = self.headers.get("content-encoding", "").lower().removeprefix("x-")
        if not encoding:
            return compression_of(Path(self.filename))
        if encoding not in _ENCODINGS:
            raise UnsupportedFormat(
                "unsupported-format",
                f"Cannot undo Content-Encoding: {encoding}. Use gzip, bzip2 or xz.",
            )
        return _ENCODINGS[encoding]


@asynccontextmanager
async def uploads_of(
    request: Request, session: Session, scope: Scope = Scope.WRITE
) -> AsyncIterator[list[Upload]]:
    """The request's files, which are removed afterwards. The caller's token needs the `scope`."""
    session.caller.grant.require(scope)
    settings = session.settings
    length = int(request.headers.get("content-length", 0))
    if length > settings.max_body_bytes or "transfer-encoding" in request.headers:
        # Refuse a caller who may write nothing, before a large upload is taken in.
        speaker = await run_in_threadpool(session.speaker)
        speaker.require(Tier.USER, "write")
    try:
        with tempfile.TemporaryDirectory(dir=session.engine.scratch, prefix="upload-") as home:
            with closing(_Files(Path(home), settings)) as files:
                await _receive(request, files, settings)
            yield files.uploads
    except OSError as error:
        raise explain(error) from error


class _Files:
    def __init__(self, home: Path, settings: Settings) -> None:
        self.uploads: list[Upload] = []
        self._home = home
        self._settings = settings
        self._open: list[IO[bytes]] = []

    def begin(self, headers: Headers, filename: str = "", part: str = "") -> None:
        self.close()
        if len(self.uploads) == self._settings.max_upload_files:
            limit = self._settings.cite("max_upload_files")
            raise TooLarge("too-large", f"The upload has over {limit} files. Send it in parts.")
        self.uploads.append(Upload(self._home / str(len(self.uploads)), headers, filename, part))
        self._open.append(self.uploads[-1].path.open("wb"))

    def write(self, data: bytes) -> None:
        self._open[0].write(data)
        self.uploads[-1].digest.update(data)

    def close(self) -> None:
        if self._open:
            self._open.pop().close()


async def _receive(request: Request, files: _Files, settings: Settings) -> None:
    chunks = limited(request, settings, "max_upload_bytes")
    if media_type_of(request.headers) != "multipart/form-data":
        files.begin(request.headers)
        async for chunk in chunks:
            await run_in_threadpool(files.write, chunk)
        return
    try:
        with _parser(request.headers) as parser:
            async for chunk in chunks:
                await run_in_threadpool(_write_parts, parser.parse(chunk), files)
    except MultipartError as error:
        is_cut = str(error).startswith("Unexpected end")
        raise _bad_multipart("it ends before its last boundary" if is_cut else str(error)) from None
    if not files.uploads:
        raise _bad_multipart("it has no part")


def _parser(headers: Headers) -> PushMultipartParser:
    if not (boundary := parse_options_header(headers["content-type"])[1].get("boundary")):
        raise _bad_multipart("its Content-Type names no boundary")
    if headers.get("content-encoding", "identity") != "identity":
        raise _bad_multipart("it is compressed as a whole; compress each file instead")
    # As in `Headers`, where any byte is a character. A file's name is decoded later.
    return PushMultipartParser(boundary, header_charset="latin-1")


def _write_parts(events: Iterable[MultipartSegment | bytes | None], files: _Files) -> None:
    for event in events:
        if isinstance(event, MultipartSegment):
            name = (event.filename or event.name).encode("latin-1").decode(errors="replace")
            if not event.filename and not event.content_type:
                raise _bad_multipart(f"the part {name!r} is not a file; options go in the URL")
            files.begin(Headers(dict(event.headerlist)), name, event.name or "")
        elif event:
            files.write(event)


def _bad_multipart(cause: str) -> BadInput:
    return BadInput("bad-multipart", f"Cannot read the multipart body: {cause}.")
