"""`doxa validate`."""

import json
import sys
from typing import IO

import click

from doxa.api.cli.remote import Remote
from doxa.api.cli.target import Target, with_target
from doxa.features.actions import submitting


@click.command()
@click.argument("action", type=click.File("rb"))
@with_target
def validate(target: Target, action: IO[bytes]) -> None:
    """Judge the action in a JSON or JSON-LD file, or in standard input for -.

    Prints the verdict as JSON and changes no data. Exits with 1 if the action is refused.
    """
    with target.open() as store:
        if isinstance(store, Remote):
            verdict = store.json("POST", "/actions/validate", content=action.read())
        else:
            verdict = submitting.validate(store, action.read())
    click.echo(json.dumps(verdict, indent=2, ensure_ascii=False))
    if not verdict["conforms"]:
        click.echo(verdict["summary"], err=True)
        sys.exit(1)
