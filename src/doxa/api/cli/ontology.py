"""`doxa ontology`."""

import json
import os
import sys
import textwrap
from pathlib import Path
from typing import IO
from urllib.parse import quote

import click

from doxa import features
from doxa.api.cli.remote import Remote
from doxa.api.cli.target import Target, is_given, with_target
from doxa.features.ontologies import drafts, drift, installing, removing
from doxa.features.ontologies.examples import try_alone
from doxa.features.ontologies.findings import Findings
from doxa.features.ontologies.prompt import as_markdown
from doxa.features.records.sources import batches_of
from doxa.packs.ontology import Ontology
from doxa.packs.pack import MEMORY, pack_name, read_pack, shipped_packs
from doxa.rdf.json_text import parse_json
from doxa.settings import Settings
from doxa.store.views.schema import describe_packs, read_schema


@click.group()
def ontology() -> None:
    """Work with ontology packs. PACK is a folder, or the name of a shipped pack."""


@ontology.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.argument("sources", nargs=-1, metavar="[NAME=SOURCE]...")
@click.option(
    "--from", "database", metavar="URL", help="A postgresql:// or sqlite:/// database to read."
)
@click.option("--tools", type=click.File("rb"), help="An MCP server's answer to tools/list.")
def init(
    folder: Path, sources: tuple[str, ...], database: str | None, tools: IO[bytes] | None
) -> None:
    """Draft a pack in FOLDER: a class for each source, and an action class for each tool.

    A SOURCE is what `doxa import` takes. With no source and no tools, draft a small starter.
    No file is overwritten.
    """
    pairs = [source.partition("=")[::2] for source in sources]
    if not all(map(all, pairs)) or (database and not pairs) or "=" in folder.name:
        raise click.UsageError(
            "Give a folder, and then each source with its class: shop Order=orders.csv."
        )
    settings = Settings.from_environment()
    listed = (parse_json(tools.read(), settings) or []) if tools else None
    with batches_of(pairs, database, settings) as batches:
        pack = drafts.draft(folder.resolve().name, batches, listed, settings)
    files = {folder / name: text for name, text in pack.files.items()}
    if taken := [str(path) for path in files if os.path.lexists(path)]:
        raise click.ClickException(
            f"Nothing was written, so as to keep {', '.join(taken)}. Draft in a new folder."
        )
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
        click.echo(f"Wrote {path}")
    if str(folder) in shipped_packs():
        click.echo(f"Warning: {folder} is also a shipped pack. Call yours ./{folder}.", err=True)


@ontology.command()
@click.argument("source", metavar="PACK")
@click.option(
    "--ontology", "beside", metavar="PACK", multiple=True, help="A pack that this one builds on."
)
@with_target
def check(target: Target, source: str, beside: tuple[str, ...]) -> None:
    """Lint a pack and run its examples. Exit with 1 on a problem or a changed verdict.

    With --data or --url, also try that store's data and past actions. Nothing is changed.
    """
    pack = read_pack(source)
    found = try_alone(
        pack, map(read_pack, beside), Settings.from_environment(), features.modules("policies")
    )
    if _names_a_store(target):
        with target.open() as store:
            if isinstance(store, Remote):
                path = f"/ontologies/{pack.name}/check"
                found += Findings(**store.json("POST", path, json={"files": pack.files}))
            else:
                found += store.read(drift.try_on_store, pack)
    lines = {"ok": found.confirmed, "warning": found.warnings, "FAILED": found.problems}
    for label, sentences in lines.items():
        for sentence in sentences:
            click.echo(f"{label:8}{textwrap.indent(sentence, ' ' * 8).lstrip()}")
    click.echo(f"{pack.name} {'failed' if found.problems else 'passed'} its check.")
    sys.exit(1 if found.problems else 0)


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
            result = store.write(installing.install, pack)
    for warning in result["warnings"]:
        click.echo(f"Warning: {warning}", err=True)
    state = "Installed" if result["changed"] else "Already installed:"
    click.echo(f"{state} {pack.name} ({pack.digest})")


@ontology.command()
@click.argument("source", metavar="PACK")
@with_target
def remove(target: Target, source: str) -> None:
    """Remove an installed pack that no other needs, as a commit. Its data stays."""
    name = pack_name(source)
    with target.open() as store:
        if isinstance(store, Remote):
            result = store.json("DELETE", f"/ontologies/{quote(name)}")
        else:
            result = store.write(removing.uninstall, name)
    for warning in result["warnings"]:
        click.echo(f"Warning: {warning}", err=True)
    click.echo(f"Removed {name} ({result['digest']})")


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
                schema = store.read(read_schema, source)
    if format_name == "json":
        click.echo(json.dumps(schema, indent=2, ensure_ascii=False))
    else:
        click.echo(as_markdown(schema), nl=False)


def _names_a_store(target: Target) -> bool:
    return bool(target.url) or is_given("data")
