"""`doxa report`."""

import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from doxa.api.cli.reads import at_option, print_table
from doxa.api.cli.remote import Remote
from doxa.api.cli.target import Target, is_given, with_target
from doxa.api.opening import open_store
from doxa.api.uploads import report_form
from doxa.features.reports import reporting
from doxa.features.reports.inputs import ReportRequest
from doxa.features.reports.reporting import KIND
from doxa.rdf.formats.results import as_inert, write_spreadsheet
from doxa.settings import Settings
from doxa.txn.session import Session

_COLUMNS = (*KIND, "focus", "value", "message")
_EXAMPLES = 3


@click.command()
@click.argument(
    "files", metavar="[FILE]...", nargs=-1, type=click.Path(exists=True, dir_okay=False)
)
@click.option(
    "--shapes", metavar="FILE|PACK", multiple=True, help="By default, the installed packs."
)
@click.option("--graph", metavar="IRI", help="A graph to judge, or for the files to replace.")
@click.option(
    "--format",
    "format_name",
    type=click.Choice(["table", "json", "csv", "turtle"]),
    default="table",
)
@click.option("--lenient", is_flag=True, help="Judge what parses, and note the rest.")
@at_option
@with_target
def report(
    target: Target,
    files: tuple[str, ...],
    shapes: tuple[str, ...],
    graph: str | None,
    format_name: str,
    lenient: bool,
    at: str | None,
) -> None:
    """List what breaks SHACL shapes, in RDF files or in the store. Exits with 1 on a violation.

    Nothing is installed or loaded. With both FILE and --shapes, no store is needed.
    """
    request = ReportRequest.of_paths(files, shapes, graph, lenient, format_name == "turtle")
    is_alone = files and shapes and not (target.url or is_given("data") or graph or at)
    with _empty_store() if is_alone else target.open(at=at) as store:
        if isinstance(store, Remote):
            found = _upload(store, request)
        else:
            found = json.loads(reporting.report(store, request).read())
    match format_name:
        case "json":
            click.echo(json.dumps(found, indent=2, ensure_ascii=False))
        case "turtle":
            sys.stdout.buffer.write(found["turtle"].encode())
        case "csv":
            rows = ([as_inert(r[column] or "") for column in _COLUMNS] for r in found["results"])
            write_spreadsheet(_COLUMNS, rows, sys.stdout.buffer)
        case _:
            _print_counts_and_examples(found)
    sys.stdout.flush()
    for note in found["notes"]:
        click.echo(f"Note: {_printable(note)}", err=True)
    counts = ((found[f"{word}_count"], word) for word in ("violation", "warning"))
    click.echo(" and ".join(f"{n:,} {word}{'s' * (n != 1)}" for n, word in counts) + ".", err=True)
    sys.exit(0 if found["conforms"] else 1)


@contextmanager
def _empty_store() -> Iterator[Session]:
    settings = replace(Settings.from_environment(), log_url="")  # That is the real store's.
    with (
        TemporaryDirectory(prefix="doxa-report-") as scratch,
        closing(open_store(Path(scratch), settings)) as session,
    ):
        yield session


def _upload(server: Remote, request: ReportRequest) -> Any:
    with ExitStack() as resources:
        return server.json("POST", "/reports", **report_form(request, resources))


def _print_counts_and_examples(found: Any) -> None:
    if not found["counts"]:
        return
    rows = [[f"{c['count']:,}", *(_printable(c[f] or "") for f in KIND)] for c in found["counts"]]
    print_table(["count", *KIND], rows)
    groups = groupby(found["results"], itemgetter(*KIND))
    for (count, _, *kind), (_, results) in zip(rows, groups, strict=True):
        click.echo(f"\n{', '.join(filter(None, kind))} ({count})")
        for result in islice(results, _EXAMPLES):
            value = "" if result["value"] is None else f" Value: {result['value']}"
            click.echo(_printable(f"  {result['focus']}: {result['message']}{value}"))


def _printable(text: str) -> str:
    """Control characters are escaped, and cannot steer the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
