"""Kafka client options, and the diagnosis of connection failures."""

import asyncio
import ssl
from typing import Any

from aiokafka.conn import collect_hosts, create_conn
from aiokafka.errors import KafkaError
from aiokafka.protocol.metadata import MetadataRequest
from faststream.kafka.security import parse_security
from faststream.security import (
    BaseSecurity,
    SASLOAuthBearer,
    SASLPlaintext,
    SASLScram256,
    SASLScram512,
)

from mailtable_core.bus.kafka.tokens import KafkaTokenError, build_token_provider
from mailtable_core.errors import PermanentError
from mailtable_core.net.tls import build_client_context
from mailtable_core.settings import Settings

REQUEST_TIMEOUT_SECONDS = 15
DIAGNOSIS_TIMEOUT_SECONDS = 5

_SASL_CLASSES_BY_MECHANISM = {
    "PLAIN": SASLPlaintext,
    "SCRAM-SHA-256": SASLScram256,
    "SCRAM-SHA-512": SASLScram512,
}


class KafkaClientConfig:
    """The options of clients that share a token. Invalid settings raise PermanentError."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.addresses = _parse_broker_addresses(settings)
        self.token_provider = build_token_provider(settings)
        self.security = _build_security(settings, uses_token=self.token_provider is not None)
        # Accepted by both FastStream's broker and aiokafka.
        self.common_options: dict[str, Any] = {
            "client_id": "mailtable",
            "request_timeout_ms": REQUEST_TIMEOUT_SECONDS * 1000,
            "sasl_oauth_token_provider": self.token_provider,
        }

    def build_connection_options(self) -> dict[str, Any]:
        return self.common_options | parse_security(self.security)

    def build_client_options(self) -> dict[str, Any]:
        """Return the keyword arguments common to all aiokafka clients."""
        servers = list(self.settings.kafka_servers)
        return {"bootstrap_servers": servers, **self.build_connection_options()}


def _build_security(settings: Settings, *, uses_token: bool) -> BaseSecurity:
    has_certificates = bool(settings.kafka_ca_file or settings.kafka_cert_file)
    if settings.kafka_security_protocol:
        protocol = settings.kafka_security_protocol
    elif settings.kafka_username or uses_token:
        protocol = "SASL_SSL"
    else:
        protocol = "SSL" if has_certificates else "PLAINTEXT"
    uses_tls, uses_sasl = protocol.endswith("SSL"), protocol.startswith("SASL")
    if has_certificates and not uses_tls:
        raise PermanentError(
            f"Kafka's certificate files would be ignored: the protocol is {protocol}."
        )
    if settings.kafka_key_file and not settings.kafka_cert_file:
        raise PermanentError("MAILTABLE_KAFKA_KEY_FILE needs MAILTABLE_KAFKA_CERT_FILE.")
    context = None
    if uses_tls:
        context = build_client_context(
            settings.kafka_ca_file,
            settings.kafka_cert_file,
            settings.kafka_key_file,
            additional_ca_path=settings.ca_file,
        )
    if uses_token:
        if not uses_sasl or settings.kafka_username or settings.kafka_password:
            raise PermanentError(
                f"MAILTABLE_KAFKA_SASL_MECHANISM={settings.kafka_sasl_mechanism} needs a SASL "
                "protocol, and takes no MAILTABLE_KAFKA_USERNAME or MAILTABLE_KAFKA_PASSWORD."
            )
        return SASLOAuthBearer(context, use_ssl=uses_tls)
    if not (uses_sasl == bool(settings.kafka_username) == bool(settings.kafka_password)):
        raise PermanentError(
            "MAILTABLE_KAFKA_USERNAME, MAILTABLE_KAFKA_PASSWORD and a SASL protocol go together."
        )
    if settings.kafka_username and settings.kafka_password:
        password = settings.kafka_password.get_secret_value()
        sasl_class = _SASL_CLASSES_BY_MECHANISM[settings.kafka_sasl_mechanism]
        return sasl_class(settings.kafka_username, password, context, use_ssl=uses_tls)
    return BaseSecurity(context, use_ssl=uses_tls)


def _parse_broker_addresses(settings: Settings) -> list[tuple[str, int]]:
    try:
        return [(host, port) for host, port, _ in collect_hosts(settings.kafka_servers, False)]
    except ValueError:
        raise PermanentError("MAILTABLE_KAFKA_SERVERS must be a list of host:port.") from None


async def diagnose_connection_failure(config: KafkaClientConfig) -> str:
    """Connect to the first broker directly, because aiokafka's own error omits the cause."""
    host, port = config.addresses[0]
    options = config.build_connection_options()
    try:
        if config.token_provider:
            await config.token_provider.token()
        async with asyncio.timeout(DIAGNOSIS_TIMEOUT_SECONDS):
            connection = await create_conn(host, port, **options)
            try:
                metadata = await connection.send(MetadataRequest([]))
            finally:
                connection.close()
    except KafkaTokenError as error:
        return f"{host}:{port}. {error.args[0].rstrip('.')}"
    except ssl.SSLCertVerificationError as error:
        cause = f"its certificate is not trusted ({error.verify_message.rstrip('.')})"
        return f"{host}:{port}: {cause}. Name its CA in MAILTABLE_KAFKA_CA_FILE"
    except (ConnectionRefusedError, TimeoutError) as error:
        return f"{host}:{port}: {'connection refused' if error.errno else 'no answer'}"
    except (OSError, KafkaError, ValueError) as error:
        hint = f"Check that it speaks {options['security_protocol']}, and the credentials"
        return f"{host}:{port}: {str(error).rstrip('.') or type(error).__name__}. {hint}"
    # aiokafka takes the rejection of a token for success. The broker's next response is empty.
    if config.token_provider and not metadata.brokers:
        return f"{host}:{port}: it rejected the token. Check the token's issuer and audience"
    return f"{host}:{port} answers now, or the address that it advertises does not"
