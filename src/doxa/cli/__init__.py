"""The `doxa` command. Results go to standard output, and progress to standard error."""

import logging
from typing import Any

import click

from doxa.cli import bench, load, maintenance, mcp, ontology, reads, serve, token, validate
from doxa.errors import DoxaError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except DoxaError as refusal:
            raise click.ClickException(refusal.detail) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="doxa")
def main() -> None:
    """Doxa: a reasoning service for AI agents."""
    logging.basicConfig(format="%(levelname)s: %(message)s")


for command in (
    serve.serve,
    load.load,
    reads.query,
    reads.export,
    reads.explain,
    validate.validate,
    ontology.ontology,
    token.token,
    maintenance.backup,
    maintenance.restore,
    maintenance.reindex,
    mcp.mcp,
    bench.bench,
):
    main.add_command(command)
