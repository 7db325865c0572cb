"""`doxa ontology`."""

import json

import click
from click.core import ParameterSource

from doxa.cli.remote import Remote
from doxa.cli.target import Target, with_target
from doxa.ontologies.description import describe_packs
from doxa.ontologies.prompt import as_markdown
from doxa.packs.ontology import Ontology
from doxa.packs.pack import MEMORY, read_pack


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


@ontology.command()
@click.argument("source", metavar="[PACK]", required=False)
@click.option(
    "--format", "format_name", type=click.Choice(["markdown", "json"]), default="markdown"
)
@with_target
def describe(target: Target, source: str | None, format_name: str) -> None:
    """Print a pack as context for a prompt, or as JSON with a JSON Schema for each action.

    Without PACK, describe all the installed packs. With --data or --url, PACK names one of them.
    """
    if source and not _names_a_store(target):
        pack = read_pack(source)
        schema = describe_packs(Ontology([read_pack(MEMORY), pack]), pack.name)
    else:
        with target.open() as store:
            if isinstance(store, Remote):
                schema = store.json("GET", "/schema", params={"pack": source})
            else:
                schema = store.ontologies.schema(source)
    if format_name == "json":
        click.echo(json.dumps(schema, indent=2, ensure_ascii=False))
    else:
        click.echo(as_markdown(schema), nl=False)


def _names_a_store(target: Target) -> bool:
    source = click.get_current_context().get_parameter_source("data")
    return bool(target.url) or source is not ParameterSource.DEFAULT
