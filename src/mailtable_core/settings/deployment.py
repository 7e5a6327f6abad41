"""Kafka, storage, the state database, and network access."""

from ipaddress import IPv4Network, IPv6Network
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr

from mailtable_core.settings.base import CommaSeparated, ExistingFile, SettingsGroup
from mailtable_core.validation_rules import define_pattern

_TOPIC_PREFIX_PATTERN = define_pattern(
    r"^[A-Za-z0-9._-]*$", "letters, digits, dots, dashes and underscores"
)
_TOKEN_URL_PATTERN = define_pattern(r"^https?://[^\s#@]+$", "an https:// URL without credentials")
_EXTENSION_PATTERN = define_pattern(
    r"^[A-Za-z]+=[!-~]+$", "name=value, such as logicalCluster=lkc-123"
)
_REGION_PATTERN = define_pattern(r"^[a-z0-9-]+$", "an AWS region, such as eu-west-1")

SaslMechanism = Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "AWS_MSK_IAM"]
_SaslExtension = Annotated[str, Field(pattern=_EXTENSION_PATTERN)]


def _get_default_home() -> Path:
    from platformdirs import user_data_path

    return user_data_path("mailtable")


class KafkaSettings(SettingsGroup, frozen=True):
    kafka_servers: Annotated[tuple[str, ...], CommaSeparated] = Field(
        (), description="Kafka's `host:port` list. Unset: events stay in the process."
    )
    kafka_security_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] | None = (
        Field(
            None,
            description="Unset: `SASL_SSL` with a user name or a token, `SSL` with a CA file or a "
            "client certificate, and otherwise `PLAINTEXT`.",
        )
    )
    kafka_sasl_mechanism: SaslMechanism = Field(
        "SCRAM-SHA-512",
        description="`OAUTHBEARER` and `AWS_MSK_IAM` use a token, and the others a password.",
    )
    kafka_username: str | None = Field(None, description="The SASL user name.")
    kafka_password: SecretStr | None = Field(None, description="The SASL password.")
    kafka_oauth_token_url: str | None = Field(
        None, pattern=_TOKEN_URL_PATTERN, description="For `OAUTHBEARER`: the token endpoint."
    )
    kafka_oauth_client_id: str | None = Field(None, description="For `OAUTHBEARER`: the client id.")
    kafka_oauth_client_secret: SecretStr | None = Field(
        None, description="For `OAUTHBEARER`: the client secret."
    )
    kafka_oauth_scope: str | None = Field(
        None, description="For `OAUTHBEARER`: the scopes to request, separated by spaces."
    )
    kafka_oauth_extensions: Annotated[tuple[_SaslExtension, ...], CommaSeparated] = Field(
        (), description="For `OAUTHBEARER`: SASL extensions, each as `name=value`."
    )
    kafka_aws_region: str | None = Field(
        None,
        pattern=_REGION_PATTERN,
        description="For `AWS_MSK_IAM`: the region. Unset: the one in the brokers' host names.",
    )
    kafka_ca_file: ExistingFile | None = Field(
        None, description="Certificates to trust for Kafka. Unset: as for everything else."
    )
    kafka_cert_file: ExistingFile | None = Field(None, description="A client certificate, as PEM.")
    kafka_key_file: ExistingFile | None = Field(
        None, description="The client's private key, unless the certificate file contains it."
    )
    kafka_topic_prefix: str = Field(
        "",
        pattern=_TOPIC_PREFIX_PATTERN,
        max_length=200,
        description="Put before topic and group names. Each installation needs its own.",
    )
    kafka_partitions: PositiveInt = Field(6, description="Partitions of each new topic.")
    kafka_replication: PositiveInt | None = Field(
        None, description="Replicas of each new topic. Unset: 3, or the size of a smaller cluster."
    )
    kafka_retention_days: PositiveFloat = Field(
        14, description="How long each new topic keeps its events."
    )


class OriginalsSettings(SettingsGroup, frozen=True):
    originals_url: str | None = Field(
        None,
        description="`s3://bucket/prefix` or a directory for originals. Unset: under the home.",
    )
    s3_endpoint: str | None = Field(None, description="URL of an S3 server other than Amazon's.")
    s3_region: str | None = Field(None, description="The bucket's region. Unset: `AWS_REGION`.")
    s3_access_key_id: str | None = Field(
        None, description="Unset: the `AWS_*` variables, or the role of the pod or machine."
    )
    s3_secret_access_key: SecretStr | None = Field(None, description="The access key's secret.")


class DeploymentSettings(OriginalsSettings, KafkaSettings, frozen=True):
    home: Path = Field(
        default_factory=_get_default_home,
        description="Directory for state, originals and the key. Default: your data directory.",
    )
    database_url: SecretStr | None = Field(
        None, description="`postgresql://…` for state. Unset: SQLite in the home directory."
    )
    auto_migrate: bool = Field(
        True, description="False leaves the schema of state to `mailtable migrate`; services wait."
    )
    secret_keys: Annotated[tuple[SecretStr, ...], CommaSeparated] = Field(
        (), description="Keys for stored secrets, newest first. Unset: a key file in the home."
    )
    outbox_retention_days: PositiveFloat = Field(
        30, description="How long state keeps sent events, so that they can be published again."
    )
    lease_seconds: PositiveFloat = Field(
        15, description="How long an unresponsive replica keeps its inboxes, tables and partitions."
    )
    stall_seconds: PositiveFloat = Field(
        900, description="How long a loop may make no progress before `/healthz` fails."
    )
    ca_file: ExistingFile | None = Field(
        None, description="Certificates to trust in addition to the system's trust store."
    )
    allowed_cidrs: Annotated[tuple[IPv4Network | IPv6Network, ...], CommaSeparated] = Field(
        (), description="Private ranges that inboxes, links and reminders may reach."
    )
    allow_loopback: bool = Field(
        False, description="Allow inboxes and reminders to reach loopback addresses; for tests."
    )
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        "info", description="The minimum level to log."
    )
