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

from doxa.api.cli import demo
from doxa.api.cli.target import data_option, is_given
from doxa.api.opening import open_store
from doxa.errors import Forbidden, Unavailable
from doxa.features.credentials.keyring import Keyring
from doxa.features.credentials.tokens import SPEAKER_TOKEN
from doxa.features.ontologies import installing
from doxa.packs.pack import read_pack
from doxa.settings import Settings
from doxa.store.failures import NoLog
from doxa.store.folder import Folder
from doxa.txn.upkeep import upkeep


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
@click.option("--root-path", metavar="PATH", help="Where a proxy serves Doxa, such as /doxa.")
@click.option("--ontology", "packs", multiple=True, metavar="PACK", help="Install a pack first.")
@click.option(
    "--demo",
    "is_demo",
    is_flag=True,
    help="Start with the shipped packs and sample data. Only --data keeps the store.",
)
def serve(
    data: Path, host: str, port: int, root_path: str | None, packs: tuple[str, ...], is_demo: bool
) -> None:
    """Serve a store over HTTP."""
    from doxa.api.http import server
    from doxa.api.http.app import create_app

    settings = Settings.from_environment()
    if root_path is not None:
        settings = replace(settings, root_path=root_path)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # So that the store is closed.
    with ExitStack() as resources:
        if is_demo and not is_given("data"):
            data = Path(resources.enter_context(TemporaryDirectory(prefix="doxa-demo-")))
            settings = replace(settings, log_url="")
        listener, exposed = _listen(host, port, Folder(data, settings))
        with server.starting(resources.enter_context(listener)):
            session = resources.enter_context(closing(open_store(data, settings, serving=True)))
            filled = is_demo and demo.fill(session)
            for pack in packs:
                for warning in session.write(installing.install, read_pack(pack))["warnings"]:
                    click.echo(f"Warning: {warning}", err=True)
            resources.enter_context(upkeep(session.engine))
            app = create_app(session, Keyring(session.engine, exposed), host)
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        if filled:
            click.echo(demo.tour(session, url), err=True)
        elif is_demo:
            click.echo(f"{data} holds data already, so --demo added nothing to it.", err=True)
        if settings.shadow:
            click.echo(f"Calls on {settings.shadow} go ahead whatever their verdict.", err=True)
        if settings.clock:
            click.echo(f"The clock is stopped at {settings.clock}.", err=True)
        click.echo(f"Doxa is serving {data} at {url}", err=True)
        server.run(app, listener, settings)


def _listen(host: str, port: int, folder: Folder) -> tuple[socket.socket, bool]:
    """The socket, and whether it is exposed."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        address = str(socket.getaddrinfo(host or None, 0, family, flags=socket.AI_PASSIVE)[0][4][0])
        if exposed := is_exposed(address):
            _require_credentials(folder, host)
        return socket.create_server((address, port), family=family), exposed
    except OSError as error:
        reason = str(error.strerror).partition(" (while attempting")[0]
        raise Unavailable(
            "cannot-listen", f"Cannot listen on {host}:{port}: {reason}. Try another --port."
        ) from None


def is_exposed(address: str) -> bool:
    """Whether other machines could reach a server that listens there."""
    return not ipaddress.ip_address(address).is_loopback


def _require_credentials(folder: Folder, host: str) -> None:
    """Asks the log alone, so that the port is neither opened first nor kept shut by a rebuild."""
    if not (folder.settings.api_token.strip() or _holds_a_token(folder)):
        raise Forbidden(
            "no-credentials",
            f"--host {host} would let other machines speak as anyone. "
            "Set DOXA_API_TOKEN or run `doxa token create` first, or keep to 127.0.0.1.",
        )


def _holds_a_token(folder: Folder) -> bool:
    if not (folder.shares_log or folder.log.exists()):
        return False
    try:
        with closing(folder.open_log()) as log:
            return bool(log.records(SPEAKER_TOKEN, limit=1))
    except NoLog:
        return False
