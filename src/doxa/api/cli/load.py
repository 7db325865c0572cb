"""`doxa load`."""

import shutil
import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import click

from doxa.access.audiences import VISIBILITIES
from doxa.api.cli.progress import Progress
from doxa.api.cli.reads import in_short
from doxa.api.cli.remote import Remote
from doxa.api.cli.target import Target, with_target
from doxa.api.uploads import opened, rdf_part
from doxa.errors import UnsupportedFormat
from doxa.features.graphs import loading
from doxa.features.graphs.loading import Load
from doxa.features.graphs.results import Loaded
from doxa.rdf.formats import Format, Source, compression_of
from doxa.rdf.terms import given_iri, text_of


@click.command()
@click.argument(
    "files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, allow_dash=True)
)
@click.option("--graph", metavar="IRI", help="Where triples without a graph go.")
@click.option("--visibility", type=click.Choice(VISIBILITIES, case_sensitive=False))
@click.option(
    "--format",
    "format_name",
    metavar="NAME",
    help="Such as turtle, or nt.gz. By default, from the file's name.",
)
@click.option("--base", metavar="IRI", help="For relative IRIs. By default, the file's own.")
@click.option("--replace", is_flag=True, help="Remove what else the files' graphs hold.")
@click.option("--lenient", is_flag=True, help="Load what parses, and report the rest.")
@click.option("--strict", is_flag=True, help="Refuse to add a clash, or to empty a graph.")
@with_target
def load(
    target: Target,
    files: tuple[str, ...],
    graph: str | None,
    format_name: str | None,
    base: str | None,
    **options: Any,
) -> None:
    """Load RDF files as one commit. `-` is standard input, which needs --format."""
    start = time.monotonic()
    known, compression = _format(format_name) if format_name else (None, None)
    with ExitStack() as resources:
        sources = tuple(
            replace(found, base=base or found.base, compression=compression or found.compression)
            for found in (_source(file, known, resources) for file in files)
        )
        request = Load(sources, given_iri(graph, "graph") if graph else None, **options)
        store = resources.enter_context(target.open(create=True))
        size = sum(source.path.stat().st_size for source in sources)
        progress = resources.enter_context(Progress())
        progress.expect("reading", size, "B")
        if isinstance(store, Remote):
            opened_files = [opened(source, resources) for source in sources]
            report = _upload(store, request, known, progress, opened_files)
        else:
            report = loading.commit_load(store.using(on_progress=progress.hear), request)
    _print_problems(report)
    seconds = time.monotonic() - start
    read = "1 quad" if report["read"] == 1 else f"{report['read']:,} quads"
    click.echo(f"Read {read} and inferred {report['inferred']:,} in {seconds:.1f} s.")
    if request.replace and "added" in report:
        click.echo(f"Added {report['added']:,} and removed {report['removed']:,}.")


def _format(name: str) -> tuple[Format, str | None]:
    compression = compression_of(Path(name))
    try:
        return Format.named(Path(name).stem if compression else name), compression
    except UnsupportedFormat as error:
        raise click.BadParameter(error.detail, param_hint="--format") from None


def _source(file: str, known: Format | None, resources: ExitStack) -> Source:
    if file != "-" and Path(file).is_file():
        return replace(Source.of_file(file, known), name=file)
    if known is None:
        raise click.UsageError("A pipe has no name to tell its format by. Add --format.")
    # The writer is another process, so it cannot read this one's pipes.
    spool = resources.enter_context(tempfile.NamedTemporaryFile())  # noqa: SIM115
    with click.open_file(file, "rb") as pipe:
        shutil.copyfileobj(pipe, spool)
    spool.flush()
    name = "standard input" if file == "-" else file
    return Source(Path(spool.name), name, known, base=f"{Path.cwd().as_uri()}/")


def _upload(
    server: Remote, request: Load, known: Format | None, progress: Progress, files: list[IO[bytes]]
) -> Any:
    parts = list(map(rdf_part, request.sources, progress.sending(files)))
    options = {
        "graph": request.graph and text_of(request.graph),
        "visibility": request.visibility,
        "format": known and known.value,
        "replace": request.replace,
        "lenient": request.lenient,
        "strict": request.strict,
    }
    return server.upload("/loads", progress.hear, params=options, files=parts)


def _print_problems(report: Loaded) -> None:
    for warning in report["warnings"]:
        click.echo(f"Warning: {warning}", err=True)
    for clash in report["clashes"]:
        premises = map(in_short, clash.get("premises", ()))
        click.echo(f"Clash ({clash['rule']}): {'; '.join(premises)}", err=True)
    if (more := report["clash_count"] - len(report["clashes"])) > 0:
        click.echo(f"There are {more:,} more clashes. GET /inconsistencies lists them.", err=True)
