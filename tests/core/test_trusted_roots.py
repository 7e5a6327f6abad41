"""MAILTABLE_CA_FILE adds to the system's roots. A CA named for one server replaces them."""

import ssl

import pytest
import trustme

from mailtable_core.net.address_policy import AddressPolicy
from mailtable_core.net.tls import build_database_context
from mailtable_core.settings import Settings


@pytest.fixture
def list_trusted_authorities(system_authority, authority):
    def list_names(context):
        trusted_certificates = context.get_ca_certs(binary_form=True)
        return [
            name
            for name, ca in (("system", system_authority), ("private", authority))
            if ssl.PEM_cert_to_DER_cert(ca.cert_pem.bytes().decode()) in trusted_certificates
        ]

    return list_names


def test_ca_file_adds_to_system_roots_for_mail_and_http(env, list_trusted_authorities):
    context = AddressPolicy(Settings.from_env(env)).tls_context
    assert list_trusted_authorities(context) == ["system", "private"]


@pytest.mark.parametrize(
    ("options", "expected_names"),
    [
        ({}, ["system", "private"]),
        ({"sslrootcert": "system"}, ["system"]),
        ({"sslrootcert": "other.pem"}, []),
        # Without the host name check, any site's public certificate would pass.
        ({"sslmode": "verify-ca"}, ["private"]),
    ],
)
def test_database_roots_depend_on_url(
    env, tmp_path, monkeypatch, list_trusted_authorities, options, expected_names
):
    monkeypatch.chdir(tmp_path)
    trustme.CA().cert_pem.write_to_path("other.pem")

    context = build_database_context(["db.example"], options, Settings.from_env(env).ca_file)

    assert list_trusted_authorities(context) == expected_names
