"""An HTTPS server on loopback that serves the reports that messages link to."""

from tests.support.servers.receivers import HttpReceiver, build_server_tls_context

SECRET_TOKEN = "s3cr3t-t0ken"


class ReportServer(HttpReceiver):
    """Sends each of `responses` once, and then repeats the last. Answers to two host names."""

    def __init__(self, authority, *, keep_alive=False):
        tls_context = build_server_tls_context(authority)
        authority.issue_cert("localhost", "127.0.0.1").configure_cert(tls_context)
        super().__init__(tls_context, keep_alive=keep_alive)
        self.responses = [(200, {}, b"sku,price\na,1\n")]
        self.respond = self._take_response

    def build_url(self, path=f"/export/{SECRET_TOKEN}.csv", host="localhost"):
        return f"https://{host}:{self.port}{path}"

    def _take_response(self, request):
        return self.responses.pop(0) if len(self.responses) > 1 else self.responses[0]
