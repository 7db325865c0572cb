"""`doxa token`."""

from urllib.parse import quote

import click

from doxa.api.cli.remote import Remote
from doxa.api.cli.target import Target, with_target_speaking
from doxa.features.credentials import tokens

_ROUTE = "/admin/tokens"

# `--speaker` is whom a token is for, so the admin who asks has another flag.
_with_target = with_target_speaking("--as")


@click.group()
def token() -> None:
    """Manage speaker tokens.

    With --url it takes an admin: give their --token, or name them with --as.
    """


@token.command()
@click.option(
    "--speaker", "person", required=True, metavar="ID", help="The Person that it speaks as."
)
@click.option("--label", default="", help="What the token is for, as a reminder.")
@_with_target
def create(target: Target, person: str, label: str) -> None:
    """Print a new token. From then on, every request to the server needs a token."""
    with target.open() as store:
        if isinstance(store, Remote):
            made = store.json("POST", _ROUTE, json={"speaker": person, "label": label})
        else:
            made = tokens.issue(store, person, label)
    click.echo(f"Token {made['id']} speaks as {person}. It is shown only once.", err=True)
    click.echo(made["token"])


@token.command("list")
@_with_target
def list_tokens(target: Target) -> None:
    """Print each token's id, speaker, time of creation and label."""
    with target.open() as store:
        found = (
            store.json("GET", _ROUTE) if isinstance(store, Remote) else store.read(tokens.listing)
        )
    for entry in found:
        label = " ".join(entry["label"].split())
        click.echo("\t".join((entry["id"], entry["speaker"], entry["created"], label)))


@token.command()
@click.argument("token_id", metavar="ID")
@_with_target
def revoke(target: Target, token_id: str) -> None:
    """Revoke a token, by the id that `doxa token list` shows."""
    with target.open() as store:
        if isinstance(store, Remote):
            store.json("DELETE", f"{_ROUTE}/{quote(token_id, safe='')}")
        else:
            store.write(tokens.revoke, token_id)
    click.echo(f"Revoked {token_id}")
