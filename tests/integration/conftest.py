import pytest

from tests.support.servers.tls import TlsKafka


@pytest.fixture(scope="package")
def own_kafka():
    """A broker that these tests may stop."""
    with TlsKafka() as server:
        yield server


@pytest.fixture(scope="package", autouse=True)
def early_s3(s3):
    """For its first 15 seconds SeaweedFS makes writers wait."""


@pytest.fixture
def cluster(deployment, own_kafka, postgres):
    deployment.use_cluster(own_kafka, postgres.create_database())
    return deployment
