"""`doxa guard`."""

import os
import re
from functools import partial
from string import Template

import click

from doxa.api.cli.mcp import server_options
from doxa.api.servers import address

_SECONDS = click.FloatRange(min=0, min_open=True)
_HEADER = re.compile(r"([\w-]+):[ \t]*([^\r\n\0]*?)\s*", re.ASCII)


@click.command(context_settings={"allow_interspersed_args": False})
@server_options
@click.option("--upstream", metavar="URL", help="An HTTP server to guard, in place of COMMAND.")
@click.option(
    "--header",
    "headers",
    multiple=True,
    metavar="'NAME: VALUE'",
    help="For --upstream. ${VARIABLE} in it is read from the environment. May be repeated.",
)
@click.option(
    "--timeout",
    type=_SECONDS,
    metavar="SECONDS",
    default=300,
    show_default=True,
    help="How long a tool may take.",
)
@click.option(
    "--approval-timeout",
    type=_SECONDS,
    metavar="SECONDS",
    default=300,
    show_default=True,
    help="How long a call waits for approval before it is withdrawn.",
)
@click.option("--admins-only", is_flag=True, help="Never put an approval to the client's person.")
@click.argument("command", nargs=-1)
def guard(
    url: str,
    token: str | None,
    speaker: str | None,
    upstream: str | None,
    headers: tuple[str, ...],
    timeout: float,
    approval_timeout: float,
    admins_only: bool,
    command: tuple[str, ...],
) -> None:
    """Stand in front of an MCP server, and let a tool run only if Doxa allows the call.

    COMMAND starts the server. The gateway serves MCP on standard input and output.
    """
    if bool(command) == bool(upstream):
        raise click.UsageError("Name one server to guard: `-- COMMAND...` or `--upstream URL`.")
    if headers and not upstream:
        raise click.UsageError("--header is for --upstream. A command reads the environment.")
    sent = dict(map(_header, headers))

    import anyio

    from doxa.api.gateway.server import serve
    from doxa.api.gateway.transports import to_command, to_url
    from doxa.api.python.async_client import AsyncClient

    anyio.run(
        partial(
            serve,
            AsyncClient(url, token=token, speaker=speaker),
            partial(to_url, address(upstream), sent) if upstream else partial(to_command, command),
            timeout=timeout,
            approval_timeout=approval_timeout,
            admins_only=admins_only,
        )
    )


def _header(given: str) -> tuple[bytes, bytes]:
    """No refusal shows the value, which may be a secret."""
    try:
        filled = Template(given).substitute({k: v for k, v in os.environ.items() if v})
    except KeyError as missing:
        raise click.UsageError(
            f"--header names the variable {missing}, which is not set."
        ) from None
    except ValueError:
        raise click.UsageError("In --header, write ${VARIABLE}, or $$ for a dollar sign.") from None
    if not (header := _HEADER.fullmatch(filled)):
        raise click.UsageError("Write --header on one line, as 'NAME: VALUE'.")
    return header[1].encode(), header[2].encode()
