"""Back up an open store."""

from dataclasses import replace
from uuid import uuid4

from doxa.access.speakers import Tier
from doxa.store.backup import back_up
from doxa.store.views.reading import Reading
from doxa.store.workers.spool import Document
from doxa.txn.session import Session

MEDIA_TYPE = "application/vnd.sqlite3"


def take_backup(session: Session) -> Document:
    return replace(session, limit="load_timeout", at=None).read(_copy_log)


def _copy_log(reading: Reading) -> Document:
    reading.speaker.require(Tier.ADMIN, "take a backup")
    home = reading.replica.context.home
    back_up(reading.log, home / "backup")
    return Document(MEDIA_TYPE, (home / "backup").rename(home.parent / f"result-{uuid4().hex}"))
