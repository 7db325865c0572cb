"""`doxa erase`."""

import json

import click

from doxa.api.cli.remote import Remote
from doxa.api.cli.target import Target, with_target
from doxa.features.erasure import erasing
from doxa.features.erasure.results import Erased


@click.command()
@click.argument("id")
@click.option("--dry-run", is_flag=True, help="List what would go, and change nothing.")
@click.option("--json", "as_json", is_flag=True, help="Print the answer as JSON.")
@with_target
def erase(target: Target, id: str, dry_run: bool, as_json: bool) -> None:
    """Remove an entity or an IRI from the present and the past. This cannot be undone."""
    with target.open() as store:
        if isinstance(store, Remote):
            erased = store.json("POST", "/admin/erasures", json={"id": id, "dry_run": dry_run})
        else:
            erased = erasing.erase(store, id, dry_run)
    click.echo(json.dumps(erased, indent=2, ensure_ascii=False) if as_json else _summary(erased))
    for warning in erased.get("warnings", ()):
        click.echo(f"Warning: {warning}", err=True)


def _summary(erased: Erased) -> str:
    verb = "Would erase" if erased["status"] == "dry-run" else "Erased"
    lists = {
        "Nodes": erased["nodes"],
        "References from": erased["references"],
        "Records": [f"{kind} ({count:,})" for kind, count in erased["records"].items()],
    }
    head = f"{verb} {erased['id']}: {erased['quads']:,} quads in {erased['commits']:,} commits"
    return "\n".join([head, *(f"{name}: {', '.join(of)}" for name, of in lists.items() if of)])
