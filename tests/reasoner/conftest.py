from functools import partial

import pytest

from tests.reasoner.support import Store, context_in


@pytest.fixture(scope="session")
def new_store(tmp_path_factory):
    """Makes a replica in this process, from Turtle."""
    return partial(Store, context_in(tmp_path_factory.mktemp("replicas")))
