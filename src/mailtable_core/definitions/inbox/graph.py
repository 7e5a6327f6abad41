"""An inbox with `type: graph`, which is read through Microsoft Graph."""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from mailtable_core.definitions.inbox.base import Inbox
from mailtable_core.definitions.inbox.oauth import HttpsUrl, OAuthPreset, build_microsoft_preset

# Each cloud's Graph host and sign-in host (https://learn.microsoft.com/graph/deployments).
_CLOUD_HOSTS = {
    "global": ("graph.microsoft.com", "login.microsoftonline.com"),
    "gcc_high": ("graph.microsoft.us", "login.microsoftonline.us"),
    "dod": ("dod-graph.microsoft.us", "login.microsoftonline.us"),
    "china": ("microsoftgraph.chinacloudapi.cn", "login.chinacloudapi.cn"),
}


class GraphInbox(Inbox, frozen=True):
    credential_scope_fields: ClassVar = ("cloud", "api_url", "username", "folder", "token_endpoint")
    sign_in_fields: ClassVar = (
        *("tenant", "client_id", "client_secret", "refresh_token", "grant", "token_url"),
        *("authorize_url", "scope", "cloud", "api_url", "username", "folder"),
    )

    cloud: Literal["global", "gcc_high", "dod", "china"] = Field(
        "global", description="The Microsoft cloud, which determines the endpoints and the scope."
    )
    api_url: HttpsUrl | None = Field(
        None,
        description="The API's root, such as `https://graph.microsoft.com/v1.0`, if not the "
        "cloud's.",
    )

    @model_validator(mode="after")
    def _validate_application(self) -> Self:
        if not self.tenant:
            raise ValueError("type: graph needs a tenant, the directory ID")
        if not self.client_id:
            raise ValueError("type: graph needs a client_id, the application ID")
        return self

    @property
    def api_root(self) -> str:
        return (self.api_url or f"https://{self.oauth_preset.host}/v1.0").rstrip("/")

    @property
    def server_host(self) -> str:
        return self.api_root.split("/")[2]

    @property
    def oauth_preset(self) -> OAuthPreset:
        host, sign_in_host = _CLOUD_HOSTS[self.cloud]
        return build_microsoft_preset(
            host=host,
            sign_in_host=sign_in_host,
            # The first covers the user's own mailbox, and the second those shared with the user.
            user_scope=f"https://{host}/Mail.Read https://{host}/Mail.Read.Shared",
        )
