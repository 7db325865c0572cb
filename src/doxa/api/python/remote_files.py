"""The methods of `AsyncClient` that read or write the caller's files. The server opens none.

The features that read records and packs are imported only by the methods that need them.
"""

# mypy: warn-return-any=false
from __future__ import annotations

import shutil
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING, Any, cast

from doxa.api.python.endpoint import Endpoint, step
from doxa.api.uploads import opened, rdf_part, records_part, report_form
from doxa.packs.pack import read_pack
from doxa.rdf.formats import Format, Source
from doxa.settings import Settings

if TYPE_CHECKING:
    from doxa.features.graphs.results import Loaded
    from doxa.features.ontologies.results import Installed
    from doxa.features.records.results import Imported
    from doxa.features.records.sources import RecordSource
    from doxa.features.reports.results import ShapeReport


class RemoteFiles:
    _server: Endpoint

    async def load(
        self,
        *files: str | PathLike[str],
        graph: str | None = None,
        visibility: str | None = None,
        format: str | None = None,
        replace: bool = False,
        lenient: bool = False,
        strict: bool = False,
    ) -> Loaded:
        known = Format.named(format) if format else None
        sources = [Source.of_file(Path(file), known) for file in files]
        options: dict[str, Any] = {"graph": graph or None, "visibility": visibility}
        options |= {"format": format, "replace": replace, "lenient": lenient, "strict": strict}
        with ExitStack() as resources:
            parts = [rdf_part(source, opened(source, resources)) for source in sources]
            return await self._server.write("/loads", params=options, files=parts, patient=True)

    async def import_records(
        self,
        sources: Mapping[str, RecordSource] | Iterable[tuple[str, RecordSource]],
        *,
        database: str | None = None,
        graph: str | None = None,
        visibility: str | None = None,
        sync: bool = False,
        dry_run: bool = False,
        lenient: bool = False,
        date_order: str | None = None,
        decimal_mark: str | None = None,
    ) -> Imported:
        options: dict[str, Any] = {"graph": graph or None, "visibility": visibility}
        options |= {"sync": sync, "dry_run": dry_run, "lenient": lenient}
        options |= {"date_order": date_order, "decimal_mark": decimal_mark}
        pairs = sources.items() if isinstance(sources, Mapping) else sources

        def spool() -> list[IO[bytes]]:
            from doxa.features.records.sources import batches_of

            batches = batches_of(pairs, database, Settings.from_environment())
            paths = [cast(Path, batch.content) for batch in resources.enter_context(batches)]
            return [resources.enter_context(path.open("rb")) for path in paths]

        with ExitStack() as resources:
            parts = list(map(records_part, await self._server.connection.aside(spool)))
            return await self._server.write("/imports", params=options, files=parts, patient=True)

    async def export(
        self,
        output: IO[bytes],
        *,
        format: str = "nquads",
        graph: str | None = None,
        inferred: bool = False,
    ) -> None:
        options = {"graph": graph or None, "inferred": inferred}
        accept, server = {"Accept": Format.named(format).media_type}, self._server
        with TemporaryFile() as spool:  # So that `output` gets nothing of an answer that broke off.
            await server.send(
                "GET", "/store", params=options, headers=accept, spool=spool, patient=True
            )
            spool.seek(0)
            await server.connection.aside(lambda: shutil.copyfileobj(spool, output))

    async def report(
        self,
        *files: str | PathLike[str],
        shapes: str | PathLike[str] | Iterable[str | PathLike[str]] = (),
        graph: str | None = None,
        lenient: bool = False,
        turtle: bool = False,
    ) -> ShapeReport:
        several = [shapes] if isinstance(shapes, str | PathLike) else shapes

        def gather() -> dict[str, Any]:
            from doxa.features.reports.inputs import ReportRequest

            request = ReportRequest.of_paths(files, several, graph, lenient, turtle)
            return report_form(request, resources)

        with ExitStack() as resources:
            form = await self._server.connection.aside(gather)
            return await self._server.read("/reports", "POST", patient=True, **form)

    async def install(self, pack: str | PathLike[str]) -> Installed:
        found = await self._server.connection.aside(lambda: read_pack(pack))
        path, body = f"/ontologies/{step(found.name)}", {"files": found.files}
        return await self._server.write(path, "PUT", json=body, patient=True)

    async def check(
        self, pack: str | PathLike[str], *beside: str | PathLike[str]
    ) -> dict[str, list[str]]:
        """The pack's examples are tried here, and the store's data on the server."""
        server = self._server
        tried = await server.connection.aside(lambda: read_pack(pack))
        path, body = f"/ontologies/{step(tried.name)}/check", {"files": tried.files}
        on_store = await server.read(path, "POST", json=body, patient=True)

        def with_examples() -> dict[str, list[str]]:
            from doxa import features
            from doxa.features.ontologies.examples import try_alone
            from doxa.features.ontologies.findings import Findings

            others, policies = map(read_pack, beside), features.modules("policies")
            alone = try_alone(tried, others, Settings.from_environment(), policies)
            return vars(alone + Findings(**on_store))

        return await server.connection.aside(with_examples)
