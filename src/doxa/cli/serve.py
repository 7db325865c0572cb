"""`doxa serve`."""

import ipaddress
import socket
from contextlib import ExitStack, closing
from pathlib import Path

import click

from doxa.cli.target import data_option
from doxa.commit.upkeep import upkeep
from doxa.credentials.keyring import Keyring
from doxa.errors import Forbidden, Unavailable
from doxa.facade import Facade
from doxa.packs.pack import read_pack
from doxa.settings import Settings


@click.command()
@data_option
@click.option("--host", default="127.0.0.1", envvar="DOXA_HOST", show_default=True)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8100,
    envvar="DOXA_PORT",
    show_default=True,
    help="0 picks a free one.",
)
@click.option("--ontology", "packs", multiple=True, metavar="PACK", help="Install a pack first.")
def serve(data: Path, host: str, port: int, packs: tuple[str, ...]) -> None:
    """Serve a store over HTTP."""
    from doxa.http import server
    from doxa.http.app import create_app

    settings = Settings.from_environment()
    with _listen(host, port) as listener, ExitStack() as resources:
        with server.starting(listener):
            doxa = resources.enter_context(closing(Facade.open(data, settings)))
            keyring = _keyring(doxa, listener, host)
            for pack in packs:
                for warning in doxa.ontologies.install(read_pack(pack))["warnings"]:
                    click.echo(f"Warning: {warning}", err=True)
            resources.enter_context(upkeep(doxa.session.engine))
            app = create_app(doxa, keyring, host)
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        click.echo(f"Doxa is serving {data} at {url}", err=True)
        server.run(app, listener, settings)


def _keyring(doxa: Facade, listener: socket.socket, host: str) -> Keyring:
    exposed = not ipaddress.ip_address(listener.getsockname()[0]).is_loopback
    keyring = Keyring(doxa.session.engine, exposed)
    if exposed and not keyring.has_credentials():
        raise Forbidden(
            "no-credentials",
            f"--host {host} would let other machines speak as anyone. "
            "Set DOXA_API_TOKEN or run `doxa token create` first, or keep to 127.0.0.1.",
        )
    return keyring


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise Unavailable(
            "cannot-listen",
            f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port.",
        ) from None
