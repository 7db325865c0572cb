"""`doxa import`."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import click

from doxa.access.audiences import VISIBILITIES
from doxa.api.cli.progress import Progress
from doxa.api.cli.remote import Remote
from doxa.api.cli.target import Target, with_target
from doxa.api.uploads import records_part
from doxa.features.records.batches import Row
from doxa.features.records.importing import Import, run_import
from doxa.features.records.literals import DATE_ORDERS, DECIMAL_MARKS, Spelling
from doxa.features.records.results import Imported
from doxa.features.records.sources import batches_of
from doxa.rdf.terms import given_iri, text_of
from doxa.settings import Settings


@click.command("import")
@click.argument("sources", nargs=-1, required=True, metavar="CLASS=SOURCE...")
@click.option(
    "--from", "database", metavar="URL", help="A postgresql:// or sqlite:/// database to read."
)
@click.option("--graph", metavar="IRI", help="Where the records go.")
@click.option("--visibility", type=click.Choice(VISIBILITIES, case_sensitive=False))
@click.option("--sync", is_flag=True, help="Remove the records that the source no longer has.")
@click.option("--dry-run", is_flag=True, help="Report, and store nothing.")
@click.option("--lenient", is_flag=True, help="Import the good records, and list the rest.")
@click.option("--date-order", type=click.Choice(DATE_ORDERS), help="For dates like 04/03/2024.")
@click.option("--decimal-mark", type=click.Choice(DECIMAL_MARKS), help="For numbers like 1,234.")
@with_target
def import_(
    target: Target,
    sources: tuple[str, ...],
    database: str | None,
    graph: str | None,
    date_order: str | None,
    decimal_mark: str | None,
    **options: Any,
) -> None:
    """Import records as one commit.

    A SOURCE is a .csv, .tsv, .json, .jsonl, .parquet or .xlsx file. With --from, it is a table or
    a SELECT.
    """
    start = time.monotonic()
    pairs = [source.partition("=")[::2] for source in sources]
    if not all(map(all, pairs)):
        raise click.UsageError("Give each source its class, as in shop:Order=orders.csv.")
    name, spelling = graph and given_iri(graph, "graph"), Spelling(date_order, decimal_mark)
    with ExitStack() as resources:
        progress = resources.enter_context(Progress())
        progress.expect("reading", None, " rows")
        batches = resources.enter_context(
            batches_of(pairs, database, Settings.from_environment(), partial(_counted, progress))
        )
        progress.expect("converting", progress.count, " rows")
        request = Import(batches, name or None, spelling=spelling, **options)
        # A new store has no pack with these classes, so a missing folder is a mistyped one.
        store = resources.enter_context(target.open())
        if isinstance(store, Remote):
            report = _upload(store, request, progress, resources)
        else:
            report = run_import(store.using(on_progress=progress.hear), request)
    _print_report(report, request.dry_run, time.monotonic() - start)


def _counted(progress: Progress, rows: Iterator[Row]) -> Iterator[Row]:
    for row in rows:
        progress.hear(1)
        yield row


def _upload(server: Remote, request: Import, progress: Progress, resources: ExitStack) -> Any:
    spools = [batch.content for batch in request.batches if isinstance(batch.content, Path)]
    files = progress.sending([resources.enter_context(spool.open("rb")) for spool in spools])
    options = {
        "graph": request.graph and text_of(request.graph),
        "visibility": request.visibility,
        "sync": request.sync,
        "dry_run": request.dry_run,
        "lenient": request.lenient,
        **vars(request.spelling),
    }
    return server.upload(
        "/imports", progress.hear, params=options, files=[*map(records_part, files)]
    )


def _print_report(report: Imported, dry_run: bool, seconds: float) -> None:
    for warning in report["warnings"]:
        click.echo(f"Warning: {warning}", err=True)
    for fault in report["faults"]:
        click.echo(f"Skipped {fault['source']}, row {fault['row']}: {fault['message']}", err=True)
    counts = "{added:,} added, {changed:,} changed, {unchanged:,} unchanged, {removed:,} removed"
    counts += ", {skipped:,} skipped" if report["skipped"] else ""
    ending = ". This was a dry run, so nothing was stored" if dry_run else f" in {seconds:.1f} s"
    click.echo(f"{counts.format_map(report)}{ending}.")
