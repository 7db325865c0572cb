"""`doxa mcp`."""

import click

from doxa.api.servers import DEFAULT_URL, address, credentials, default_token


@click.command()
@click.option(
    "--url",
    envvar="DOXA_URL",
    default=DEFAULT_URL,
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
    anyio.run(relay, endpoint, credentials(default_token() if token is None else token, speaker))
