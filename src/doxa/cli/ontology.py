"""`doxa ontology`."""

import click

from doxa.cli.remote import Remote
from doxa.cli.target import Target, with_target
from doxa.packs.pack import read_pack


@click.group()
def ontology() -> None:
    """Work with ontology packs. PACK is a folder, or the name of a shipped pack."""


@ontology.command()
@click.argument("source", metavar="PACK")
@with_target
def install(target: Target, source: str) -> None:
    """Install a pack, or a new version of one, as a commit."""
    pack = read_pack(source)
    with target.open(create=True) as store:
        if isinstance(store, Remote):
            result = store.json("PUT", f"/ontologies/{pack.name}", json={"files": pack.files})
        else:
            result = store.ontologies.install(pack)
    for warning in result["warnings"]:
        click.echo(f"Warning: {warning}", err=True)
    state = "Installed" if result["changed"] else "Already installed:"
    click.echo(f"{state} {pack.name} ({pack.digest})")
