import pytest

from tests.support.factories.containers import open_gnupg


@pytest.fixture(scope="session")
def gnupg():
    with open_gnupg() as keyring:
        yield keyring
