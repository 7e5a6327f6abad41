"""Kafka and databases that speak TLS, with certificates from a throw-away CA."""

import json
import shutil
import time

import jwt
import trustme
from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.servers.base import IS_ROOT, allocate_port
from tests.support.servers.databases import Mariadb, Postgres
from tests.support.servers.kafka import Kafka


class TlsServerMixin:
    """Gives a server ca.pem, and a key and chain each in server.pem and client.pem."""

    def initialize(self):
        ca = trustme.CA()
        self.ca_file, self.client_file = self.directory / "ca.pem", self.directory / "client.pem"
        self.other_ca_file = self.directory / "other-ca.pem"
        ca.cert_pem.write_to_path(self.ca_file)
        trustme.CA().cert_pem.write_to_path(self.other_ca_file)
        for name, host in (("server", "127.0.0.1"), ("client", "client.example")):
            issued = ca.issue_cert(host)
            key = pem.load_pem_private_key(issued.private_key_pem.bytes(), None)
            # Java reads only PKCS #8.
            text = key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption())
            file = self.directory / f"{name}.pem"
            file.write_bytes(text + issued.cert_chain_pems[0].bytes())
            file.chmod(0o600)
            if IS_ROOT and self.user:
                shutil.chown(file, self.user)
        super().initialize()


class TlsPostgres(TlsServerMixin, Postgres):
    options = ("ssl=on", "ssl_cert_file=../server.pem", "ssl_key_file=../server.pem")


class TlsMariadb(TlsServerMixin, Mariadb):
    def get_listen_options(self):
        file = self.directory / "server.pem"
        return [*super().get_listen_options(), f"--ssl-cert={file}", f"--ssl-key={file}"]


class TlsKafka(TlsServerMixin, Kafka):
    """Beside the plain listener, one asks for a client certificate and one for SASL."""

    username, password = "mailtable", "kafka-secret"
    audience = "kafka"

    def initialize(self):
        self._signing_key = rsa.generate_private_key(65537, 2048)
        key = jwt.algorithms.RSAAlgorithm.to_jwk(self._signing_key.public_key(), as_dict=True)
        key_set = self.directory / "keys.json"
        key_set.write_text(json.dumps({"keys": [key | {"kid": "1"}]}))
        self._key_set_url = key_set.as_uri()
        super().initialize()

    def build_command(self):
        java, *arguments = super().build_command()
        allowed_urls = f"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls={self._key_set_url}"
        return [java, allowed_urls, *arguments]

    def issue_token(self, lifetime_seconds=600, **changes):
        """Return an access token that the broker verifies for OAUTHBEARER."""
        now = int(time.time())
        claims = {"sub": "mailtable", "aud": self.audience, "iat": now}
        claims |= {"exp": now + lifetime_seconds, **changes}
        return jwt.encode(claims, jwt.Key.load(self._signing_key, "RS256"), "RS256", {"kid": "1"})

    def build_properties(self):
        self.certificate_address, self.password_address = (
            f"127.0.0.1:{allocate_port()}" for _ in range(2)
        )
        properties = super().build_properties()
        properties["listeners"] += (
            f",SSL://{self.certificate_address},SASL_SSL://{self.password_address}"
        )
        module = "org.apache.kafka.common.security"
        plain = f'{module}.plain.PlainLoginModule required user_{self.username}="{self.password}";'
        scram = f"{module}.scram.ScramLoginModule required;"
        oauth_prefix = "listener.name.sasl_ssl.oauthbearer"
        return properties | {
            "listener.security.protocol.map": (
                "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL"
            ),
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self.directory / "server.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.ca_file,
            "listener.name.ssl.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
            f"{oauth_prefix}.sasl.jaas.config": (
                f"{module}.oauthbearer.OAuthBearerLoginModule required;"
            ),
            f"{oauth_prefix}.sasl.server.callback.handler.class": (
                f"{module}.oauthbearer.OAuthBearerValidatorCallbackHandler"
            ),
            f"{oauth_prefix}.connections.max.reauth.ms": 3_600_000,  # Or until the token expires.
            # In Kafka 4.1.0 the default class verifies neither the signature nor the audience.
            "sasl.oauthbearer.jwt.validator.class": f"{module}.oauthbearer.BrokerJwtValidator",
            "sasl.oauthbearer.jwks.endpoint.url": self._key_set_url,
            "sasl.oauthbearer.expected.audience": self.audience,
            "listener.name.sasl_ssl.plain.sasl.jaas.config": plain,
            "listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config": scram,
            "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": scram,
        }

    def get_format_options(self):
        user = f"[name={self.username},password={self.password}]"
        return [f"--add-scram=SCRAM-SHA-{bits}={user}" for bits in (256, 512)]
