"""Where a command works: on a data folder, or on a running server."""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from doxa.access.speakers import NAME_A_SPEAKER, OPERATOR, Caller
from doxa.api.cli.remote import Remote
from doxa.api.opening import open_store
from doxa.errors import DoxaError
from doxa.settings import Settings
from doxa.store.folder import Folder
from doxa.txn.session import Session

Command = Callable[..., None]

data_option = click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    default="doxa-data",
    envvar="DOXA_DATA",
    show_default=True,
    help="The data folder.",
)


@dataclass(frozen=True)
class Target:
    data: Path
    url: str | None
    token: str | None
    speaker: str | None

    @contextmanager
    def open(self, create: bool = False, at: str | None = None) -> Iterator[Session | Remote]:
        """Only commands that write make a store, so a mistyped folder is not taken for empty."""
        if self.url:
            token = self.token or Settings.from_environment().api_token
            with closing(Remote(self.url, token, self.speaker, at)) as remote:
                yield remote
            return
        settings = Settings.from_environment()
        if not settings.log_url:  # Nobody else can write, so no load needs a loader.
            settings = replace(settings, small_load_bytes=sys.maxsize)
        if not create:
            Folder(self.data, settings).require_store()
        with closing(open_store(self.data, settings)) as session:
            yield session.using(
                caller=OPERATOR if self.speaker is None else Caller(self.speaker), at=at
            )


def with_target_speaking(flag: str) -> Callable[[Command], Command]:
    """Add the options that choose a `Target`, which the command gets as its first argument."""

    def decorate(command: Command) -> Command:
        @data_option
        @click.option("--url", envvar="DOXA_URL", help="A running server, in place of the folder.")
        @click.option("--token", envvar="DOXA_TOKEN", help="For --url. By default, DOXA_API_TOKEN.")
        @click.option(
            flag, "speaker", envvar="DOXA_SPEAKER", metavar="ID", help="Speak as this Person."
        )
        @wraps(command)
        def run(
            data: Path, url: str | None, token: str | None, speaker: str | None, **rest: Any
        ) -> None:
            try:
                command(Target(data, _unless_outranked(url), token, speaker), **rest)
            except DoxaError as error:
                # A server's refusal asks for a header, where a command's user gives a flag.
                if not error.detail.endswith(NAME_A_SPEAKER):
                    raise
                refusal = error.detail.removesuffix(NAME_A_SPEAKER)
                raise DoxaError(error.code, f"{refusal}Name a known speaker with {flag}.") from None

        return run

    return decorate


def is_given(option: str) -> bool:
    """Whether a flag or a variable sets it."""
    return click.get_current_context().get_parameter_source(option) is not ParameterSource.DEFAULT


def _unless_outranked(url: str | None) -> str | None:
    """`--data` wins over DOXA_URL, so that a trial on a folder never lands on a server."""
    source = click.get_current_context().get_parameter_source
    if source("data") is not ParameterSource.COMMANDLINE:
        return url
    if source("url") is ParameterSource.COMMANDLINE:
        raise click.UsageError("--data and --url name two stores. Give one of them.")
    return None


with_target = with_target_speaking("--speaker")
