"""A fake of Microsoft Graph's mail API and its token endpoint, over HTTPS on loopback.

Microsoft provides no emulator. The fake has the documented behaviour that a client can get wrong:
short and empty pages, an order that must be requested, ids that are only stable on request, and
partial delta entries. `graph_description.py` compares it with the OpenAPI description.
"""

import json
import re
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from email import message_from_bytes
from email.utils import parseaddr
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit
from uuid import uuid4

from tests.support.servers.http_server import LocalHttpServer
from tests.support.servers.receivers import build_server_tls_context

CLIENT_SECRET = "graph-secret"


@dataclass
class GraphRequest:
    method: str
    path: str
    query: dict
    headers: object


@dataclass
class GraphReply:
    body: object  # Bytes, or a value to send as JSON.
    status: int = 200
    headers: dict = field(default_factory=dict)
    is_scripted: bool = True  # Whether it is from `intercept`, and may be invalid on purpose.


def build_error_reply(status, code, headers=None):
    return GraphReply({"error": {"code": code, "message": "Fake error."}}, status, headers or {})


@dataclass
class FakeGraphMessage:
    content: bytes
    folder_id: str
    received_at: datetime
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    id: str = field(default_factory=lambda: f"AAk/{uuid4().hex}+A==")  # Needs percent-encoding.

    def build_resource(self, request):
        headers = message_from_bytes(self.content.partition(b"\r\n\r\n")[0])
        properties = {
            "receivedDateTime": f"{self.received_at.astimezone(UTC):%FT%TZ}",
            "createdDateTime": f"{self.created_at:%FT%TZ}",
            "subject": str(headers["Subject"] or ""),
            "from": {"emailAddress": {"address": parseaddr(str(headers["From"]))[1]}},
        }
        is_immutable = 'IdType="ImmutableId"' in request.headers.get("Prefer", "")
        return {
            "@odata.etag": 'W/"1"',
            "id": self.id if is_immutable else uuid4().hex,
            **{name: properties[name] for name in request.query["$select"].split(",")},
        }


class FakeGraphMailbox:
    """Has the methods of Dovecot's `MailAccount` that tests of both sources use."""

    def __init__(self, server):
        self.server = server
        self.username = f"user-{uuid4().hex[:12]}@lab.example"
        self.folders = {"inbox-id": (None, "Posteingang")}  # The parent and name, by id.
        self.messages = {}
        self._changes = []  # The folder, the message id, and whether only a flag changed.
        self._cursors = {}

    def build_inbox_spec(self, **changes):
        return {
            "type": "graph",
            "tenant": "tenant",
            "client_id": "application",
            "client_secret": CLIENT_SECRET,
            "token_url": f"{self.server.url}/token",
            "api_url": f"{self.server.url}/v1.0",
            "username": self.username,
            "start_from": "beginning",
            **changes,
        }

    def create_folder(self, name, parent_id=None):
        self.folders[folder_id := f"AQM/{uuid4().hex}="] = (parent_id, name)
        return folder_id

    def deliver(self, *mails, at=None, folder="inbox-id"):
        messages = [FakeGraphMessage(mail, folder, at or datetime.now(UTC)) for mail in mails]
        for message in messages:
            self.messages[message.id] = message
            self._changes.append((folder, message.id, False))
        return messages

    def mark_as_read(self, message):
        self._changes.append((message.folder_id, message.id, True))

    def move_message(self, message, folder_id):
        self._changes += [(message.folder_id, message.id, False), (folder_id, message.id, False)]
        message.folder_id = folder_id

    def delete_message(self, index):
        message = self.messages.pop(list(self.messages)[index])
        self._changes.append((message.folder_id, message.id, False))

    def expire_cursors(self):
        self._cursors.clear()

    def handle_request(self, request, segments):
        if segments[0] == "messages":
            if not (message := self.messages.get(segments[1])):
                return build_error_reply(404, "ErrorItemNotFound")
            is_content = segments[2:] == ["$value"]
            return GraphReply(message.content if is_content else message.build_resource(request))
        folder_id = {"inbox": "inbox-id"}.get(segments[1], segments[1]) if segments[1:] else None
        if folder_id and folder_id not in self.folders:
            return build_error_reply(404, "ErrorItemNotFound")
        if token := request.query.get("$skiptoken"):
            if token not in self._cursors:
                return build_error_reply(410, "SyncStateNotFound")
            return self._build_page(request, *self._cursors[token])
        match segments[2:]:
            case [] if folder_id:
                return GraphReply({"id": folder_id})
            case [] | ["childFolders"]:
                children = [
                    {"id": child_id, "displayName": name}
                    for child_id, (parent_id, name) in self.folders.items()
                    if parent_id == folder_id
                ]
                return self._build_page(request, children, {})
            case ["messages"]:
                entries = self._list_entries(request, folder_id, since_index=None)
                return GraphReply({"value": entries[: int(request.query.get("$top", 10))]})
            case ["messages", "delta"]:
                return self._start_delta_round(request, folder_id)
        return build_error_reply(400, "BadRequest")

    def _start_delta_round(self, request, folder_id):
        since_index = None
        if token := request.query.get("$deltatoken"):
            if token not in self._cursors:
                return build_error_reply(410, "SyncStateNotFound")
            since_index, options = self._cursors[token]
            request = GraphRequest(request.method, request.path, options, request.headers)
        link = self._create_link(request, "$deltatoken", (len(self._changes), request.query))
        entries = self._list_entries(request, folder_id, since_index)
        return self._build_page(request, entries, {"@odata.deltaLink": link})

    def _list_entries(self, request, folder_id, since_index):
        messages = [other for other in self.messages.values() if other.folder_id == folder_id]
        if request.query.get("$orderby") == "receivedDateTime desc":
            messages = sorted(messages, key=lambda message: message.received_at)[::-1]
        else:
            messages.sort(key=lambda message: message.id)
        if since_index is None:
            return [message.build_resource(request) for message in messages]
        changes = [change[1:] for change in self._changes[since_index:] if change[0] == folder_id]
        changed_ids = {message_id for message_id, is_flag in changes if not is_flag}
        present_ids = {message.id for message in messages}
        return [
            *(message.build_resource(request) for message in messages if message.id in changed_ids),
            *({"id": key, "isRead": True} for key, is_flag in changes if is_flag),
            *({"id": key, "@removed": {"reason": "deleted"}} for key in changed_ids - present_ids),
        ]

    def _build_page(self, request, entries, final_links):
        """A full page is followed by another, which may be empty."""
        preference = re.search(r"odata.maxpagesize=(\d+)", request.headers.get("Prefer", ""))
        size = min(int(preference[1]) if preference else 10, self.server.max_page_size)
        if len(entries) < size:
            return GraphReply({"value": entries, **final_links})
        link = self._create_link(request, "$skiptoken", (entries[size:], final_links))
        return GraphReply({"value": entries[:size], "@odata.nextLink": link})

    def _create_link(self, request, parameter, state):
        self._cursors[token := uuid4().hex] = state
        return f"{self.server.url}{request.path}?{urlencode({parameter: token}, quote_via=quote)}"


class FakeGraphServer(LocalHttpServer):
    """`intercept` receives each API request first, and may return a reply in its place."""

    def __init__(self, authority):
        super().__init__(build_server_tls_context(authority, "127.0.0.1"), keep_alive=True)
        self.intercept = lambda request: None
        self.max_page_size = 10
        self.exchanges = []  # Each API request and its reply.
        self.token_forms = []
        self.access_tokens = set()
        self._mailboxes = {}

    @property
    def url(self):
        return f"https://127.0.0.1:{self.port}"

    def create_account(self):
        mailbox = FakeGraphMailbox(self)
        self._mailboxes[mailbox.username] = mailbox
        return mailbox

    def count_requests(self, path_suffix):
        return sum(request.path.endswith(path_suffix) for request, _ in self.exchanges)

    def issue_token(self, form):
        self.token_forms.append(form)
        is_application = form["grant_type"] == "client_credentials"
        if is_application and form.get("client_secret") != CLIENT_SECRET:
            return GraphReply({"error": "invalid_client"}, 401)
        self.access_tokens.add(token := uuid4().hex)
        rotation = {} if is_application else {"refresh_token": f"refresh-{len(self.token_forms)}"}
        return GraphReply({"access_token": token, "expires_in": 3599, **rotation})

    def build_response(self, request):
        url = urlsplit(request.path)
        if url.path == "/token":
            reply = self.issue_token(dict(parse_qsl(request.body.decode())))
        else:
            query = dict(parse_qsl(url.query))
            reply = self._build_reply(
                GraphRequest(request.method, url.path, query, request.headers)
            )
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        return reply.status, reply.headers, body

    def _build_reply(self, request):
        reply = self.intercept(request) or replace(self._route_request(request), is_scripted=False)
        self.exchanges.append((request, reply))
        return reply

    def _route_request(self, request):
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if token not in self.access_tokens:
            return build_error_reply(401, "InvalidAuthenticationToken")
        if request.method != "GET":
            return build_error_reply(403, "ErrorAccessDenied")
        match [unquote(segment) for segment in request.path.split("/")]:
            case ["", "v1.0", "users", username, *segments] if username in self._mailboxes:
                return self._mailboxes[username].handle_request(request, segments)
        return build_error_reply(404, "ErrorInvalidUser")
