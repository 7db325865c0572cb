"""`doxa serve`."""

import ipaddress
import signal
import socket
import sys
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from click.core import ParameterSource

from doxa.cli import demo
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
@click.option(
    "--demo",
    "is_demo",
    is_flag=True,
    help="Start with the shipped packs and sample data. Only --data keeps the store.",
)
def serve(data: Path, host: str, port: int, packs: tuple[str, ...], is_demo: bool) -> None:
    """Serve a store over HTTP."""
    from doxa.http import server
    from doxa.http.app import create_app

    settings = Settings.from_environment()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # So that the store is closed.
    with _listen(host, port) as listener, ExitStack() as resources:
        if is_demo and _is_default("data"):
            data = Path(resources.enter_context(TemporaryDirectory(prefix="doxa-demo-")))
            settings = replace(settings, log_url="")
        with server.starting(listener):
            doxa = resources.enter_context(closing(Facade.open(data, settings)))
            keyring = _keyring(doxa, listener, host)
            filled = is_demo and demo.fill(doxa)
            for pack in packs:
                for warning in doxa.ontologies.install(read_pack(pack))["warnings"]:
                    click.echo(f"Warning: {warning}", err=True)
            resources.enter_context(upkeep(doxa.session.engine))
            app = create_app(doxa, keyring, host)
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        if filled:
            click.echo(demo.tour(doxa, url), err=True)
        elif is_demo:
            click.echo(f"{data} holds data already, so --demo added nothing to it.", err=True)
        click.echo(f"Doxa is serving {data} at {url}", err=True)
        server.run(app, listener, settings)


def _is_default(option: str) -> bool:
    return click.get_current_context().get_parameter_source(option) is ParameterSource.DEFAULT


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
        reason = str(error.strerror).partition(" (while attempting")[0]
        raise Unavailable(
            "cannot-listen", f"Cannot listen on {host}:{port}: {reason}. Try another --port."
        ) from None
