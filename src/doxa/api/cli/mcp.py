"""`doxa mcp`."""

import os

import click

from doxa.api.cli.remote import address, credentials
from doxa.settings import Settings


@click.command()
@click.option(
    "--url",
    envvar="DOXA_URL",
    default="http://127.0.0.1:8100",
    show_default=True,
    help="The running server.",
)
@click.option(
    "--token", envvar="DOXA_TOKEN", help="A run's or a speaker's. By default, DOXA_API_TOKEN."
)
@click.option("--speaker", envvar="DOXA_SPEAKER", metavar="ID", help="Speak as this Person.")
def mcp(url: str, token: str | None, speaker: str | None) -> None:
    """Offer a running server's tools to an MCP client, over standard input and output."""
    import anyio

    from doxa.api.mcp.bridge import relay

    endpoint = address(url).rstrip("/").removesuffix("/mcp") + "/mcp"
    # An empty token may be a run's that went missing, so it never stands for the API token.
    if token is None and "DOXA_TOKEN" not in os.environ:
        token = Settings.from_environment().api_token
    anyio.run(relay, endpoint, credentials(token or "", speaker))
