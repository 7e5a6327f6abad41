"""Timeouts and error messages shared by Postgres and MySQL connections."""

import ssl

CONNECT_TIMEOUT_SECONDS = 10
# A frozen replica must not keep its locks for long.
IDLE_TRANSACTION_TIMEOUT_SECONDS = 30
LOCK_TIMEOUT_SECONDS = 60
TLS_URL_OPTIONS = ("sslmode", "sslrootcert", "sslcert", "sslkey")
NO_TLS_MESSAGE = "the server offers no TLS. Switch it on, or add ?sslmode=disable to the URL"
MALFORMED_URL_MESSAGE = "its URL is malformed. Percent-encode any of @ : / ? # in the password"


def describe_connection_error(error: BaseException) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return (
            f"its certificate is not trusted ({error.verify_message.rstrip('.')}). "
            "Name its CA in MAILTABLE_CA_FILE, or with ?sslrootcert=FILE in the URL"
        )
    if "rejected SSL upgrade" in str(error):
        return NO_TLS_MESSAGE
    return str(error.args[-1]) if error.args else "no answer"
