"""Kafka over TLS and SASL."""

import json
import os
from base64 import b64encode, urlsafe_b64decode
from urllib.parse import parse_qsl, urlsplit

import pytest

from mailtable.runtime.runner import run_once
from mailtable_core.bus.kafka.config import KafkaClientConfig
from mailtable_core.bus.kafka.tokens import KafkaTokenError
from mailtable_core.bus.outbox import emit_events
from mailtable_core.errors import PermanentError, TransientError
from mailtable_core.settings import Settings
from tests.support.factories.events import build_fetched_event


def configure_kafka(deployment, **settings):
    deployment.env |= {
        f"MAILTABLE_KAFKA_{name.upper()}": str(value) for name, value in settings.items()
    }


def build_credentials(kafka, mechanism):
    if mechanism == "certificate":
        return {"servers": kafka.certificate_address, "cert_file": kafka.client_file}
    login = {"username": kafka.username, "password": kafka.password, "sasl_mechanism": mechanism}
    return {"servers": kafka.password_address, **login}


async def publish_and_consume(deployment):
    async with deployment.open_context() as ctx:
        await ctx.state.write(emit_events, [event := build_fetched_event()])
        await run_once(ctx, ["router"])
    return event


@pytest.mark.parametrize("mechanism", ["certificate", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])
async def test_events_are_delivered_over_tls(cluster, own_kafka, mechanism):
    configure_kafka(
        cluster, ca_file=own_kafka.ca_file, partitions=1, **build_credentials(own_kafka, mechanism)
    )

    event = await publish_and_consume(cluster)

    assert [body["id"] for body in cluster.read_events("message-fetched")] == [event.id]


@pytest.mark.parametrize(
    ("mechanism", "change", "cause"),
    [
        ("SCRAM-SHA-512", {"password": "wrong-secret"}, "Authentication failed"),
        ("PLAIN", {"password": "wrong-secret"}, "Authentication failed"),
        ("PLAIN", {"ca_file": ""}, "certificate is not trusted"),
        ("certificate", {"cert_file": ""}, "Check that it speaks SSL, and the credentials"),
    ],
)
async def test_authentication_failure_reports_cause(
    cluster, own_kafka, caplog, mechanism, change, cause
):
    configure_kafka(
        cluster, **{"ca_file": own_kafka.ca_file} | build_credentials(own_kafka, mechanism) | change
    )

    with pytest.raises(TransientError, match=cause) as raised:
        await publish_and_consume(cluster)

    assert "-secret" not in str(raised.value) + caplog.text


@pytest.mark.parametrize(
    ("settings", "expected_message"),
    [
        ({"username": "me"}, "go together"),
        ({"security_protocol": "SASL_SSL"}, "go together"),
        ({"security_protocol": "PLAINTEXT", "ca_file": __file__}, "would be ignored"),
        ({"cert_file": __file__}, "Cannot use the certificates"),
        ({"servers": "127.0.0.1:nine"}, "host:port"),
        ({"sasl_mechanism": "OAUTHBEARER"}, "needs MAILTABLE_KAFKA_OAUTH_TOKEN_URL"),
        ({"oauth_token_url": "https://127.0.0.1/token"}, "SASL_MECHANISM=OAUTHBEARER"),
        ({"oauth_extensions": "logicalCluster"}, "name=value"),
        ({"sasl_mechanism": "AWS_MSK_IAM"}, "Set MAILTABLE_KAFKA_AWS_REGION"),
        (
            {"sasl_mechanism": "AWS_MSK_IAM", "aws_region": "eu-west-1", "username": "me"},
            "takes no",
        ),
    ],
)
async def test_conflicting_settings_are_rejected(cluster, settings, expected_message):
    configure_kafka(cluster, **settings)
    with pytest.raises(PermanentError, match=expected_message):
        await publish_and_consume(cluster)


def configure_oauth(cluster, kafka, receiver, reply, status=200):
    receiver.respond = lambda request: (status, {}, json.dumps(reply).encode())
    configure_kafka(
        cluster,
        servers=kafka.password_address,
        ca_file=kafka.ca_file,
        partitions=1,
        sasl_mechanism="OAUTHBEARER",
        oauth_token_url=receiver.url,
        oauth_client_id="mailtable",
        oauth_client_secret="client-secret",
        oauth_scope="kafka",
        oauth_extensions="logicalCluster=lkc-1",
    )


async def test_oauth_token_is_shared_by_all_connections(cluster, own_kafka, receiver):
    reply = {"access_token": own_kafka.issue_token(), "expires_in": 600}
    configure_oauth(cluster, own_kafka, receiver, reply)

    event = await publish_and_consume(cluster)

    assert [body["id"] for body in cluster.read_events("message-fetched")] == [event.id]
    [request] = receiver.requests
    assert request.body == b"grant_type=client_credentials&scope=kafka"
    expected_credentials = b64encode(b"mailtable:client-secret").decode()
    assert request.headers["Authorization"] == f"Basic {expected_credentials}"


async def test_expired_oauth_token_is_replaced(cluster, own_kafka, receiver):
    reply = {"access_token": "first", "expires_in": "0"}
    configure_oauth(cluster, own_kafka, receiver, reply)
    provider = KafkaClientConfig(Settings.from_env(cluster.env)).token_provider

    assert await provider.token() == "first"
    reply["access_token"] = "second"
    assert await provider.token() == "second"
    assert provider.extensions() == {"logicalCluster": "lkc-1"}


@pytest.mark.parametrize(
    ("status", "cause"), [(200, "rejected the token"), (401, r"status 401 .*invalid_client")]
)
async def test_oauth_failure_reports_cause(cluster, own_kafka, receiver, caplog, status, cause):
    token = own_kafka.issue_token(aud="another")
    reply = {"access_token": token} if status == 200 else {"error": "invalid_client"}
    configure_oauth(cluster, own_kafka, receiver, reply, status)

    with pytest.raises(TransientError, match=cause) as raised:
        await publish_and_consume(cluster)

    assert all(secret not in str(raised.value) + caplog.text for secret in ("-secret", token))


@pytest.fixture
def msk_provider(monkeypatch, tmp_path):
    """A provider whose credential chain reads only the variables that a test sets."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    host = "b-1.mail.abc123.c2.kafka.eu-west-1.amazonaws.com"  # Only parsed, never resolved.
    settings = Settings(kafka_servers=f"{host}:9098", kafka_sasl_mechanism="AWS_MSK_IAM")
    options = KafkaClientConfig(settings).build_client_options()
    assert (options["security_protocol"], options["sasl_mechanism"]) == ("SASL_SSL", "OAUTHBEARER")
    return options["sasl_oauth_token_provider"]


async def test_msk_token_is_signed_for_region_of_brokers(msk_provider, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test-key")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test-secret")

    token = await msk_provider.fetch_token()

    query = dict(parse_qsl(urlsplit(urlsafe_b64decode(token.value + "==").decode()).query))
    key_id, _, *scope = query["X-Amz-Credential"].split("/")
    assert (key_id, scope) == ("test-key", ["eu-west-1", "kafka-cluster", "aws4_request"])
    assert query["Action"] == "kafka-cluster:Connect"
    assert 0 < token.lifetime_seconds <= 900


async def test_missing_aws_credentials_are_reported(msk_provider):
    with pytest.raises(KafkaTokenError, match="none were found"):
        await msk_provider.token()
