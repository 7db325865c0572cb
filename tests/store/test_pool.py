"""Which reader a party gets."""

import os
import time

import pytest

from doxa import DoxaError
from doxa.store.workers.children import JobControl


def process_id(_):
    return os.getpid()


def crash(_):
    os._exit(1)


def test_a_party_that_ends_its_readers_is_kept_from_that_of_another(kb):
    def call(job, party):
        control = JobControl(time.monotonic() + 60, "query_timeout")
        return kb._session.engine.replicas.readers.call(job, control, party)

    used = set()
    for _ in range(3):
        with pytest.raises(DoxaError):
            call(crash, "rough")
        used.add(call(process_id, "gentle"))
    assert len(used) == 1
