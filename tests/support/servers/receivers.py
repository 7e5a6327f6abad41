"""Real servers on loopback that receive reminders."""

import json
import ssl
from base64 import b64decode
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.servers.base import allocate_port
from tests.support.servers.http_server import LocalHttpServer

SMTP_PASSWORD = "smtp-secret"
SMTP_ACCESS_TOKEN = "smtp-access-token"


def build_server_tls_context(authority, name="localhost"):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(name).configure_cert(context)
    return context


class HttpReceiver(LocalHttpServer):
    """Records requests. `respond` takes each, and returns a status, headers and a body."""

    def __init__(self, tls=None, *, keep_alive=False):
        super().__init__(tls, keep_alive=keep_alive)
        self.requests = []
        self.respond = lambda request: (200, {}, b"ok")

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/hook-secret"

    def build_response(self, request):
        self.requests.append(request)
        return self.respond(request)

    def get_json_bodies(self):
        return [json.loads(request.body) for request in self.requests]


class SmtpReceiver:
    """Takes mail after a login: with STARTTLS, with implicit TLS, or without `tls` in the clear."""

    def __init__(self, tls=None, *, implicit=False):
        self.messages, self.recipients = [], []
        self.port = allocate_port()
        self._controller = Controller(
            self,
            hostname="127.0.0.1",
            port=self.port,
            server_hostname="localhost",
            ready_timeout=30,
            ssl_context=tls if implicit else None,
            tls_context=None if implicit else tls,
            auth_require_tls=False,
            authenticator=lambda *given: AuthResult(
                success=given[-1].password == SMTP_PASSWORD.encode(), handled=False
            ),
        )
        self.env = {
            "MAILTABLE_SMTP_HOST": "localhost",
            "MAILTABLE_SMTP_PORT": str(self.port),
            "MAILTABLE_SMTP_SECURITY": "tls" if implicit else "starttls",
            "MAILTABLE_SMTP_USERNAME": "mailtable@lab.example",
            "MAILTABLE_SMTP_PASSWORD": SMTP_PASSWORD,
        }

    async def auth_XOAUTH2(self, server, arguments):
        expected = f"user=mailtable@lab.example\1auth=Bearer {SMTP_ACCESS_TOKEN}\1\1".encode()
        if b64decode(arguments[1]) == expected:
            return AuthResult(success=True)
        await server.challenge_auth('{"status": "401"}')  # Gmail sends the error as a challenge.
        return AuthResult(success=False, handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody@"):
            return f"550 No such user {address}"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if not session.authenticated:
            return "530 Sign in first"
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        self.recipients.append(envelope.rcpt_tos)
        return "250 OK"

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *_):
        self._controller.stop()
