"""`doxa bench`."""

import json
from typing import Any

import click

from doxa.api.bench.latency import Plan, Report, measure
from doxa.rdf.formats import Source
from doxa.settings import Settings


@click.command(context_settings={"show_default": True})
@click.option(
    "--dataset",
    "files",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False),
    help="An RDF file to use in place of generated data. Repeat it for more.",
)
@click.option("--triples", type=click.IntRange(min=10), default=100_000, help="To generate.")
@click.option(
    "--ontology", "pack", default="refunds", metavar="PACK", help="Its examples are judged."
)
@click.option("--rounds", type=click.IntRange(min=1), default=200, help="Calls of each kind.")
@click.option("--seed", type=int, default=0)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def bench(files: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Time the closure, writes, queries and the gate, on a temporary store."""
    plan = Plan([Source.of_file(file) for file in files], **options)
    report = measure(plan, Settings.from_environment(), lambda step: click.echo(step, err=True))
    click.echo(json.dumps(report, indent=2) if as_json else _as_text(report))


def _as_text(report: Report) -> str:
    closure = report["closure"]
    lines = [
        f"Closure: {closure['asserted']:,} triples and {closure['inferred']:,} inferred, "
        f"in {closure['cpu_seconds']:.2f} s of CPU time.",
        f"Load into a store: {report['load_seconds']:.2f} s.",
        "",
        f"{'milliseconds':18}{'calls':>7}{'p50':>9}{'p90':>9}{'p99':>9}",
    ]
    for name, row in report["milliseconds"].items():
        times = "".join(f"{row[rank]:9.2f}" for rank in ("p50", "p90", "p99"))
        lines.append(f"{name.replace('_', ' '):18}{row['count']:7}{times}")
    return "\n".join(lines)
