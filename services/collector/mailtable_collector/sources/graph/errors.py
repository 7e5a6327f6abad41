"""The classification of Microsoft Graph's error responses."""

import re
from datetime import timedelta

from mailtable_core.errors import MailtableError, PermanentError, TransientError
from mailtable_core.net.http_client import HttpResponse

_FIXES_BY_STATUS = {
    401: "Check the tenant, the cloud and the scope, and that the application has Mail.Read.",
    403: "Grant the application Mail.Read for this mailbox. "
    "With delegated access, grant the user who signed in access to the mailbox.",
    404: "Check that username is the user principal name or ID of an Exchange Online mailbox.",
}


class GraphStatusError(MailtableError):
    """A response with an error status. It may concern one message or the whole mailbox."""

    def __init__(self, status: int, code: str) -> None:
        self.status = status
        self.code = code
        self.summary = f"Microsoft Graph answered {status}{f' ({code})' if code else ''}"
        super().__init__(f"{self.summary}. {_FIXES_BY_STATUS.get(status, '')}".rstrip())

    @property
    def is_expired_cursor(self) -> bool:
        """Whether a request for a delta or next link failed because of the link's token."""
        # The codes vary (syncStateNotFound, resyncRequired), and a full listing is always safe.
        return self.status in (400, 404, 410) or (self.status < 500 and "sync" in self.code.lower())


class GraphClientError(GraphStatusError, PermanentError):
    """Graph rejected the request."""


class GraphServerError(GraphStatusError, TransientError):
    """Graph failed to process the request."""


def build_status_error(response: HttpResponse) -> GraphStatusError:
    # Report only the code, because the message may quote the request or the mail.
    code = re.search(rb'"code"\s*:\s*"([\w.]{1,80})"', response.body)
    error_type = GraphServerError if response.status >= 429 else GraphClientError
    return error_type(response.status, code[1].decode() if code else "")


def parse_throttle_delay(response: HttpResponse) -> timedelta | None:
    """Return the requested delay, which is zero if unspecified, or None if not throttled."""
    retry_after = re.fullmatch(r"[0-9]{1,8}", response.headers.get("retry-after", ""))
    if response.status in (429, 509) or (response.status == 503 and retry_after):
        return timedelta(seconds=int(retry_after[0]) if retry_after else 0)
    return None
