"""`doxa backup`, `doxa restore`, `doxa reindex` and `doxa compact`."""

from contextlib import closing
from pathlib import Path

import click

from doxa.api.cli.remote import Remote
from doxa.api.cli.target import Target, data_option, with_target
from doxa.api.opening import open_store
from doxa.settings import Settings
from doxa.store import backup as backups
from doxa.store.folder import Folder

_file_argument = click.argument("file", type=click.Path(dir_okay=False, path_type=Path))


@click.command()
@_file_argument
@with_target
def backup(target: Target, file: Path) -> None:
    """Copy a store and its history to a new FILE. A server may be running on it."""
    if target.url:
        with target.open() as remote:
            assert isinstance(remote, Remote)
            last = _download(remote, file)
    else:
        with closing(_existing(target.data).open_log()) as log:
            last = backups.back_up(log, file)
    click.echo(f"Backed up commits 1 to {last} in {file}")


@click.command()
@_file_argument
@data_option
def restore(file: Path, data: Path) -> None:
    """Make a store from a backup, in a new folder or in the empty database at DOXA_LOG_URL."""
    folder = Folder(data, Settings.from_environment())
    last = backups.restore(file, folder)
    _build_index(folder)
    click.echo(f"Restored commits 1 to {last} from {file}")


@click.command()
@data_option
def reindex(data: Path) -> None:
    """Check the log against its hashes, and rebuild the index from it. Stop the server first."""
    folder = _existing(data)
    with folder.lock(), closing(folder.open_log()) as log:
        last = backups.verify(log)
        folder.discard(folder.side, folder.index)
    _build_index(folder)
    click.echo(f"Rebuilt the index from commits 1 to {last}")


@click.command()
@data_option
def compact(data: Path) -> None:
    """Merge the index's files, so that joins run faster after a load. Stop the server first."""
    folder = _existing(data)
    with closing(open_store(folder.path, folder.settings)) as session:
        session.engine.replicas.compact()
    click.echo("Compacted the index")


def _existing(data: Path) -> Folder:
    folder = Folder(data, Settings.from_environment())
    folder.require_store()
    return folder


def _download(remote: Remote, file: Path) -> int:
    with backups.new_file(file) as partial:
        with remote.stream("GET", "/backup") as response, partial.open("wb") as output:
            output.writelines(response.iter_bytes())
        with closing(backups.open_backup(partial)) as log:
            return backups.verify(log)


def _build_index(folder: Folder) -> None:
    click.echo("Building the index", err=True)
    open_store(folder.path, folder.settings).close()
