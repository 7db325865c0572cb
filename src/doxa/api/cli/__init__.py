"""The `doxa` command. Results go to standard output, and progress to standard error."""

import logging
import sys
from contextlib import suppress

import click

from doxa.api.cli import (
    bench,
    erase,
    guard,
    importing,
    load,
    maintenance,
    mcp,
    ontology,
    reads,
    report,
    serve,
    token,
    validate,
)
from doxa.errors import DoxaError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
            sys.stdout.flush()
        except DoxaError as refusal:
            raise click.ClickException(refusal.detail) from None
        except BrokenPipeError:
            raise  # Click ends quietly, as `head` expects.
        except OSError as error:
            with suppress(OSError):
                sys.stdout.close()  # Or Python would try to flush it again, and complain.
            raise click.ClickException(f"The command did not finish: {error}.") from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="doxa")
def main() -> None:
    """Doxa: a reasoning service for AI agents."""
    logging.basicConfig(format="%(levelname)s: %(message)s")


for command in (
    serve.serve,
    load.load,
    importing.import_,
    reads.query,
    reads.export,
    reads.explain,
    reads.diff,
    validate.validate,
    report.report,
    ontology.ontology,
    token.token,
    erase.erase,
    maintenance.backup,
    maintenance.restore,
    maintenance.reindex,
    maintenance.compact,
    mcp.mcp,
    guard.guard,
    bench.bench,
):
    main.add_command(command)
