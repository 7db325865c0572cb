"""Remove verdicts and idempotency keys once they are older than `DOXA_KEEP_VERDICTS`."""

import logging
import threading
import time
from datetime import timedelta

from doxa.errors import DoxaError
from doxa.store.log.commits import timestamp
from doxa.txn.draft import Draft
from doxa.txn.expiry import Expiry
from doxa.txn.idempotency import expire_answers
from doxa.txn.policy import policies_of
from doxa.txn.session import Session

logger = logging.getLogger("doxa")

_SWEEPS_PER_LIFETIME = 10
_SHORTEST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.2, 60.0


def start_sweeping(session: Session) -> None:
    """Once now, and then in the background for as long as the store is open."""
    if lifetime := session.settings.verdict_lifetime:
        session = session.using()
        arguments = session, lifetime, _try_sweep(session, lifetime)
        threading.Thread(target=_sweep_on, args=arguments, name="retention", daemon=True).start()


def sweep(draft: Draft, lifetime: timedelta) -> bool:
    """Whether it removed all that was due."""
    expiry = Expiry(draft, timestamp(draft.now - lifetime))
    for expire in *(policy.expire for policy in reversed(policies_of(draft))), expire_answers:
        if expiry.is_complete:  # Or not all that is needed is known yet.
            expire(expiry)
    return expiry.is_complete


def _sweep_on(session: Session, lifetime: timedelta, is_complete: bool) -> None:
    pause = min(lifetime.total_seconds() / _SWEEPS_PER_LIFETIME, _LONGEST_PAUSE_SECONDS)
    while not session.engine.replicas.closed:
        time.sleep(max(pause if is_complete else 0, _SHORTEST_PAUSE_SECONDS))
        is_complete = _try_sweep(session, lifetime)


def _try_sweep(session: Session, lifetime: timedelta) -> bool:
    try:
        return session.write(sweep, lifetime)
    except DoxaError as failure:
        if not session.engine.replicas.closed:
            logger.warning("Old verdicts could not be removed this time: %s", failure)
        return True
