"""`doxa token`."""

from urllib.parse import quote

import click

from doxa.access.speakers import Scope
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
@click.option(
    "--allow", multiple=True, metavar="SCOPE,...", help=f"Limit it to some of {', '.join(Scope)}."
)
@click.option(
    "--actions", multiple=True, metavar="CLASS,...", help="Limit propose and call to these classes."
)
@_with_target
def create(
    target: Target, person: str, label: str, allow: tuple[str, ...], actions: tuple[str, ...]
) -> None:
    """Print a new token. From then on, every request to the server needs a token."""
    limits = {name: _split(it) for name, it in (("allow", allow), ("actions", actions)) if it}
    with target.open() as store:
        if isinstance(store, Remote):
            made = store.json("POST", _ROUTE, json={"speaker": person, "label": label, **limits})
        else:
            made = tokens.issue(store, person, label, **limits)
    click.echo(f"Token {made['id']} speaks as {person}. It is shown only once.", err=True)
    click.echo(made["token"])


@token.command("list")
@_with_target
def list_tokens(target: Target) -> None:
    """Print each token's id, speaker, time of creation and label, and then any limits."""
    with target.open() as store:
        found = (
            store.json("GET", _ROUTE) if isinstance(store, Remote) else store.read(tokens.listing)
        )
    for entry in found:
        label = " ".join(entry["label"].split())
        limits = (",".join(it) for it in (entry.get("allow"), entry.get("actions")) if it)
        click.echo("\t".join((entry["id"], entry["speaker"], entry["created"], label, *limits)))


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


def _split(lists: tuple[str, ...]) -> list[str]:
    return ",".join(lists).replace(",", " ").split()
