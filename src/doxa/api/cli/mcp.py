"""`doxa mcp`."""

import click

from doxa.api.cli.target import Command
from doxa.api.servers import DEFAULT_URL, address, credentials, default_token


def server_options(command: Command) -> Command:
    url = click.option(
        "--url",
        envvar="DOXA_URL",
        default=DEFAULT_URL,
        show_default=True,
        help="The running server.",
    )
    token = click.option(
        "--token", envvar="DOXA_TOKEN", help="A run's or a speaker's. By default, DOXA_API_TOKEN."
    )
    speaker = click.option(
        "--speaker", envvar="DOXA_SPEAKER", metavar="ID", help="Speak as this Person."
    )
    return url(token(speaker(command)))


@click.command()
@server_options
def mcp(url: str, token: str | None, speaker: str | None) -> None:
    """Offer a running server's tools to an MCP client, over standard input and output."""
    import anyio

    from doxa.api.mcp.bridge import relay

    endpoint = address(url).rstrip("/").removesuffix("/mcp") + "/mcp"
    anyio.run(relay, endpoint, credentials(default_token() if token is None else token, speaker))
