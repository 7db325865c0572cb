import pytest

from tests.features.calls.support import BANK, Teller, staff
from tests.servers import Server


@pytest.fixture(scope="package")
def bank(tmp_path_factory):
    data = tmp_path_factory.mktemp("bank")
    with Server(data, "--ontology", BANK, readers=1, conflict_wait=0.05) as server:
        staff(server)
        yield server


@pytest.fixture
def bot(bank):
    return Teller(bank.client("bot"))


@pytest.fixture
def root(bank):
    return Teller(bank.client("root"))
