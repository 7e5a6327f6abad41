"""Validation and editing of inbox definitions."""

import pytest

from mailtable_collector.sources.oauth_tokens import OAuthTokenManager
from mailtable_core.definitions.errors import InvalidDefinitionsError
from mailtable_core.definitions.inbox.imap import ImapInbox
from mailtable_core.definitions.validation import dump_spec, validate_definition
from mailtable_core.queries.inboxes import compute_credentials_digest

ACCOUNT = {"host": "imap.example", "username": "data", "password": {"sealed": "stored"}}
APPLICATION = {"oauth": "microsoft", "tenant": "t", "client_id": "c", "username": "data"}
GRAPH = {
    "type": "graph",
    "tenant": "t",
    "client_id": "c",
    "username": "data",
    "client_secret": {"sealed": "stored"},
}


def edit_inbox(previous, **changes):
    return ImapInbox.model_validate(previous | changes).merge_with_previous(
        ImapInbox.model_validate(previous)
    )


def test_string_values_are_coerced():
    inbox = edit_inbox(ACCOUNT, port="993", enabled="false", poll_interval_minutes="5")
    assert (inbox.port, inbox.enabled, inbox.poll_interval_minutes) == (993, False, 5)


@pytest.mark.parametrize("blank", ["", None])
def test_blank_password_keeps_stored_password(blank):
    assert edit_inbox(ACCOUNT, password=blank, fetch_body=True).password.sealed == "stored"


@pytest.mark.parametrize("password", ["", {"sealed": "stored"}])
@pytest.mark.parametrize("key", ["host", "port", "username", "folder"])
def test_changed_scope_requires_password_again(key, password):
    with pytest.raises(ValueError, match=f"the {key} changed, so enter the password again"):
        edit_inbox(ACCOUNT, password=password, **{key: "994"})
    assert edit_inbox(ACCOUNT, password="again", **{key: "994"}).password.typed


@pytest.mark.parametrize("change", [{"tenant": "other"}, {"token_url": "https://other.example/t"}])
@pytest.mark.parametrize("secret", ["client_secret", "refresh_token"])
def test_changed_token_endpoint_requires_secret_again(secret, change):
    with pytest.raises(ValueError, match=f"token endpoint changed, so enter the {secret} again"):
        edit_inbox(APPLICATION | {secret: {"sealed": "stored"}}, **{secret: ""}, **change)


def test_oauth_presets_set_provider_defaults():
    microsoft = ImapInbox.model_validate(APPLICATION | {"client_secret": "s"})
    google = ImapInbox(oauth="google", client_id="c", client_secret="s", username="data")

    assert (microsoft.host, microsoft.uses_client_credentials) == ("outlook.office365.com", True)
    assert microsoft.token_endpoint == "https://login.microsoftonline.com/t/oauth2/v2.0/token"
    assert (google.host, google.uses_client_credentials) == ("imap.gmail.com", False)
    assert google.requested_scope == "https://mail.google.com/"


@pytest.mark.parametrize(
    ("draft", "cause"),
    [
        (ACCOUNT | {"password": ""}, "give a password"),
        (ACCOUNT | {"tls": False}, "tls"),
        (ACCOUNT | {"folder": "a\r\nb DELETE INBOX"}, "folder"),
        (ACCOUNT | {"redact": "("}, "RE2"),
        (APPLICATION | {"password": "p"}, "password is not used with oauth"),
        (APPLICATION | {"tenant": None}, "needs a tenant"),
        (APPLICATION | {"token_url": "http://login.example/t"}, "token_url"),
        (APPLICATION | {"grant": "client_credentials"}, "needs a client_secret"),
    ],
)
def test_invalid_definition_is_rejected(draft, cause):
    with pytest.raises(ValueError, match=cause):
        ImapInbox.model_validate(draft).merge_with_previous(None)


def test_stored_digests_of_imap_inbox_are_those_of_release_0_1_0():
    spec = APPLICATION | {"client_secret": {"env": "S"}, "folder": "Eingänge"}
    inbox = ImapInbox.model_validate(spec)

    assert compute_credentials_digest(inbox).startswith("498ed6d127eee29abb4409290d8b61bf")
    scope_digest = OAuthTokenManager(None)._compute_scope_digest(inbox)
    assert scope_digest.startswith("8bf6de4b575bd09ab60b109740fd5d2d")
    assert dump_spec(inbox) == spec | {"host": "outlook.office365.com"}


@pytest.mark.parametrize(
    ("cloud", "api_host", "sign_in_host"),
    [
        ("global", "graph.microsoft.com", "login.microsoftonline.com"),
        ("gcc_high", "graph.microsoft.us", "login.microsoftonline.us"),
        ("dod", "dod-graph.microsoft.us", "login.microsoftonline.us"),
        ("china", "microsoftgraph.chinacloudapi.cn", "login.chinacloudapi.cn"),
    ],
)
def test_cloud_sets_both_hosts_and_the_scope(cloud, api_host, sign_in_host):
    inbox = validate_definition("inboxes", "x", GRAPH | {"cloud": cloud}, None)

    assert inbox.api_root == f"https://{api_host}/v1.0"
    assert inbox.token_endpoint == f"https://{sign_in_host}/t/oauth2/v2.0/token"
    assert inbox.requested_scope == f"https://{api_host}/.default"


@pytest.mark.parametrize(
    ("previous", "draft", "label"),
    [
        (GRAPH, GRAPH | {"cloud": "china"}, "cloud"),
        (GRAPH, GRAPH | {"api_url": "https://other.example/v1.0"}, "api url"),
        (APPLICATION | {"client_secret": GRAPH["client_secret"]}, GRAPH, "type"),
    ],
)
def test_changed_graph_target_requires_secret_again(previous, draft, label):
    stored = validate_definition("inboxes", "x", previous, None)
    with pytest.raises(InvalidDefinitionsError, match=f"{label} changed, so enter the client_sec"):
        validate_definition("inboxes", "x", draft | {"client_secret": ""}, stored)


@pytest.mark.parametrize(
    ("draft", "cause"),
    [
        (GRAPH | {"tenant": None}, "type: graph needs a tenant"),
        (GRAPH | {"client_id": None}, "type: graph needs a client_id"),
        (GRAPH | {"oauth": "microsoft"}, "oauth: is not a known key"),
        (GRAPH | {"api_url": "http://graph.example"}, "api_url"),
        (ACCOUNT | {"cloud": "dod"}, "cloud: is not a known key"),
        (ACCOUNT | {"service_account_key": "{}"}, "only with oauth: google"),
        ({"oauth": "google", "username": "data"}, "a client_id or a service_account_key"),
    ],
)
def test_keys_depend_on_type(draft, cause):
    with pytest.raises(InvalidDefinitionsError, match=cause):
        validate_definition("inboxes", "x", draft, None)
