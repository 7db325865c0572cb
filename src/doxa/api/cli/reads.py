"""`doxa query`, `doxa export`, `doxa diff` and `doxa explain`."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import pyoxigraph as ox

from doxa.api.cli.remote import Remote
from doxa.api.cli.target import Target, with_target
from doxa.errors import DoxaError
from doxa.features.beliefs import history
from doxa.features.graphs import exporting, queries, reasons
from doxa.features.graphs.queries import Sparql
from doxa.rdf.formats import Format
from doxa.rdf.formats.results import TSV, read_table
from doxa.rdf.terms import given_iri, text_of
from doxa.rdf.vocabulary import XSD, shorten
from doxa.store.views.results import Proof, Statement

_JSON = "application/sparql-results+json"
_ACCEPT = {
    "table": f"{TSV}, text/turtle",
    "json": f"{_JSON}, application/ld+json",
    "csv": "text/csv",
    "tsv": TSV,
    "turtle": "text/turtle",
}
_SHOWN_BARE = {
    XSD.string,
    XSD.integer,
    XSD.decimal,
    XSD.double,
    XSD.boolean,
    XSD.date,
    XSD.dateTime,
}

at_option = click.option("--at", metavar="WHEN", help="A commit number, snapshot name or time.")


@click.command()
@click.argument("text", metavar="TEXT|FILE")
@click.option("--format", "format_name", type=click.Choice(list(_ACCEPT)), default="table")
@click.option("--infer/--no-infer", default=True, help="Whether inferences are included.")
@at_option
@with_target
def query(target: Target, text: str, format_name: str, infer: bool, at: str | None) -> None:
    """Run a SPARQL query, given as text, as a file, or as `-` for standard input."""
    text, accept = _query_text(text), _ACCEPT[format_name]
    with target.open(at=at) as store, _explaining_format(format_name):
        if isinstance(store, Remote):
            form, headers = {"query": text}, {"Accept": accept}
            with store.stream(
                "POST", "/sparql", data=form, params={"infer": infer}, headers=headers
            ) as r:
                _print_results(r.iter_bytes(), r.headers["content-type"], format_name)
        else:
            document = store.read(queries.answer, Sparql(text, infer=infer), accept)
            _print_results(document.chunks(), document.media_type, format_name)


@contextmanager
def _explaining_format(format_name: str) -> Iterator[None]:
    """The refusal speaks of media types, and the user gave a flag."""
    try:
        yield
    except DoxaError as error:
        if error.code != "not-acceptable":
            raise
        raise click.UsageError(
            f"--format {format_name} does not fit this query. SELECT and ASK take table, json, "
            "csv or tsv. CONSTRUCT and DESCRIBE take turtle or json."
        ) from None


def _query_text(argument: str) -> str:
    if argument == "-" or os.path.isfile(argument):  # noqa: PTH113 (Path raises on long text.)
        with click.open_file(argument, encoding="utf-8-sig") as file:
            try:
                return str(file.read())
            except UnicodeDecodeError:
                raise click.ClickException(f"{argument} is not UTF-8 text.") from None
    if "{" not in argument and Path(argument).suffix.lower() in (".rq", ".sparql"):
        raise click.UsageError(f"There is no file {argument}.")
    return argument


def _print_results(chunks: Iterable[bytes], media_type: str, format_name: str) -> None:
    if format_name != "table" or not media_type.startswith(TSV):
        sys.stdout.buffer.writelines(chunks)
        return
    results = read_table(b"".join(chunks))
    if isinstance(results, bool):
        click.echo("true" if results else "false")
        return
    heading, rows = results
    print_table(heading, [[_cell(term) for term in row] for row in rows])
    click.echo(f"{len(rows):,} {'row' if len(rows) == 1 else 'rows'}", err=True)


def print_table(heading: list[str], rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(heading, *rows, strict=True)]
    for row in (heading, ["-" * width for width in widths], *rows):
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())


def _cell(term: object) -> str:
    if isinstance(term, ox.Literal) and str(term.datatype) in _SHOWN_BARE:
        # As N-Triples, control characters are escaped and cannot steer the terminal.
        return term.value if term.value.isprintable() else str(term)
    return "" if term is None else shorten(str(term))


@click.command()
@click.option("--graph", metavar="IRI", help="Only this graph.")
@click.option("--inferred", is_flag=True, help="With the inferences that rest on it.")
@click.option(
    "--format", "format_name", type=click.Choice([f.value for f in Format]), default="nquads"
)
@at_option
@with_target
def export(
    target: Target, graph: str | None, inferred: bool, format_name: str, at: str | None
) -> None:
    """Write the store's data to standard output, with literals as they were written."""
    name, format = given_iri(graph, "graph") if graph else None, Format.named(format_name)
    output = sys.stdout.buffer
    with target.open(at=at) as store:
        if isinstance(store, Remote):
            options = {"graph": name and text_of(name), "inferred": inferred}
            headers = {"Accept": format.media_type}
            with store.stream("GET", "/store", params=options, headers=headers) as response:
                output.writelines(response.iter_bytes())
        else:
            output.writelines(exporting.export(store, format, name, inferred).chunks())


@click.command()
@click.argument("start", metavar="[FROM]", required=False)
@click.argument("end", metavar="[TO]", required=False)
@click.option("--graph", metavar="IRI", help="Only what this graph asserts, as it was written.")
@click.option("--json", "as_json", is_flag=True, help="Print what GET /diff gives.")
@with_target
def diff(
    target: Target, start: str | None, end: str | None, graph: str | None, as_json: bool
) -> None:
    """Print the triples removed (-) and added (+) between two commits, snapshots or times.

    Without TO, up to now. Without either, by the latest commit.
    """
    with target.open() as store:
        if isinstance(store, Remote):
            answer = store.json("GET", "/diff", params={"from": start, "to": end, "graph": graph})
        else:
            answer = store.read(history.diff, start, end, graph)
    if as_json:
        click.echo(json.dumps(answer, indent=2))
        return
    for sign, triples in ("-", answer["removed"]), ("+", answer["added"]):
        sys.stdout.buffer.writelines(
            f"{sign} {t['s']} {t['p']} {t['o']} .\n".encode() for t in triples
        )
    sys.stdout.flush()
    counts = f"{len(answer['added']):,} added and {len(answer['removed']):,} removed"
    click.echo(f"From commit {answer['from']} to {answer['to']}: {counts}.", err=True)


@click.command()
@click.argument("s")
@click.argument("p")
@click.argument("o")
@click.option("--json", "as_json", is_flag=True, help="Print what GET /explain gives.")
@at_option
@with_target
def explain(target: Target, s: str, p: str, o: str, as_json: bool, at: str | None) -> None:
    """Print the proof of a triple. Exits with 1 if it does not hold."""
    with target.open(at=at) as store:
        if isinstance(store, Remote):
            answer = store.json("GET", "/explain", params={"s": s, "p": p, "o": o})
        else:
            answer = store.read(reasons.explain, s, p, o)
    if as_json:
        click.echo(json.dumps(answer, indent=2))
    else:
        click.echo(
            "\n".join(_outline(answer["proof"])) if answer["holds"] else "That does not hold."
        )
    if not answer["holds"]:
        raise SystemExit(1)


def _outline(proof: Proof, indent: str = "") -> Iterator[str]:
    if "rule" in proof:
        reason = f"by {proof['rule']}"
    else:
        speaker = proof["speaker"] or "the operator"
        reason = f"asserted in {proof['graph']} by {speaker}, commit {proof['commit']}"
    yield f"{indent}{in_short(proof)}  [{reason}]"
    for premise in proof.get("premises", ()):
        yield from _outline(premise, f"{indent}  ")
    negations = {"absent": proof.get("absent", ()), "unmatched": proof.get("unmatched", ())}
    for kind, patterns in negations.items():
        for pattern in patterns:
            yield f"{indent}  {' . '.join(map(in_short, pattern))}  [{kind}]"
    if "cut" in proof:
        yield f"{indent}  {proof['cut']}"


def in_short(node: Statement) -> str:
    return " ".join(map(shorten, (node["s"], node["p"], node["o"])))
