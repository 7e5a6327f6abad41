"""Connects and authenticates to an inbox's IMAP server."""

import asyncio
import ssl
from base64 import b64encode
from collections.abc import Sequence

from aioimaplib import quoted

from mailtable_collector.sources.base import InboxContext
from mailtable_collector.sources.errors import (
    CommandAbortedError,
    MailAuthenticationError,
    ServerUnreachableError,
)
from mailtable_collector.sources.imap.mailbox import ImapMailbox
from mailtable_collector.sources.imap.protocol import ImapProtocol, ImapResponse
from mailtable_collector.sources.oauth_tokens import OAuthTokenManager
from mailtable_core.context import Context
from mailtable_core.definitions.inbox.imap import ImapInbox
from mailtable_core.errors import PermanentError

# Applies to each address except the last, so that an unreachable one leaves time for the next.
CONNECT_TIMEOUT_SECONDS = 10


async def open_mailbox(
    inbox_context: InboxContext, inbox: ImapInbox, tokens: OAuthTokenManager
) -> ImapMailbox:
    """Return the inbox's folder, opened read-only. The caller must close it."""
    ctx, name = inbox_context.ctx, inbox_context.name
    imap = ImapProtocol(ctx.settings)
    timeout_seconds = min(ctx.settings.imap_deadline_seconds, ctx.settings.round_seconds)
    try:
        async with asyncio.timeout(timeout_seconds):
            addresses = await ctx.address_policy.resolve_allowed_addresses(inbox.host)
            if inbox.oauth:
                secret = await tokens.get_access_token(name, inbox)
            elif inbox.password:
                secret = ctx.cipher.resolve_secret(inbox.password)
            await _open_tls_connection(ctx, imap, inbox, addresses)
            await imap.greeted.wait()
            await _sign_in(imap, inbox, secret)
            mailbox = ImapMailbox(imap, inbox.folder)
            await mailbox.examine()
            return mailbox
    except BaseException as error:
        imap.close()
        if isinstance(error, MailAuthenticationError):
            tokens.invalidate(name)
        if isinstance(error, TimeoutError):
            raise CommandAbortedError(
                f"{inbox.host} did not answer within {timeout_seconds:g} seconds."
            ) from None
        raise


async def _open_tls_connection(
    ctx: Context, imap: ImapProtocol, inbox: ImapInbox, addresses: Sequence[str]
) -> None:
    """Connect to one of the allowed `addresses`, and verify the certificate for `inbox.host`."""
    for address in addresses:
        try:
            async with asyncio.timeout(
                None if address == addresses[-1] else CONNECT_TIMEOUT_SECONDS
            ):
                transport, _ = await asyncio.get_running_loop().create_connection(
                    asyncio.Protocol, address, inbox.port
                )
            break
        except OSError:
            continue
    else:
        raise ServerUnreachableError(f"Cannot connect to {inbox.host} on port {inbox.port}.")
    try:
        tls_transport = await asyncio.get_running_loop().start_tls(
            transport, imap, ctx.address_policy.tls_context, server_hostname=inbox.host
        )
    except ssl.SSLCertVerificationError as error:
        raise PermanentError(
            f"The certificate of {inbox.host} is not trusted: {error.verify_message.rstrip('.')}. "
            "For a private authority, set MAILTABLE_CA_FILE."
        ) from None
    except (OSError, UnicodeError):
        raise ServerUnreachableError(
            f"{inbox.host} did not complete a TLS handshake on port {inbox.port}. "
            "Only implicit TLS is supported, usually on port 993."
        ) from None
    assert tls_transport
    imap.connection_made(tls_transport)


async def _sign_in(imap: ImapProtocol, inbox: ImapInbox, secret: str) -> None:
    username = inbox.username
    if any(char in secret for char in "\0\r\n"):
        raise PermanentError(
            "The password or token contains a line break or a NUL. Enter it again."
        )
    imap.secrets = [quoted(secret)[1:-1], secret]
    is_login_disabled = b"LOGINDISABLED" in b"".join(line.text for line in imap.lines)
    if inbox.oauth:
        response = await _authenticate_with_sasl(
            imap, "XOAUTH2", f"user={username}\1auth=Bearer {secret}\1\1"
        )
    elif (username + secret).isascii() and not is_login_disabled:
        response = await imap.send_command("LOGIN", quoted(username), quoted(secret))
    elif await ImapMailbox(imap, inbox.folder).has_capability("AUTH=PLAIN"):
        response = await _authenticate_with_sasl(imap, "PLAIN", f"\0{username}\0{secret}")
    else:  # Quoted strings are ASCII, so send literals.
        continuations = [b"%s {%d}" % (username.encode(), len(secret.encode())), secret.encode()]
        response = await imap.send_command(
            "LOGIN", f"{{{len(username.encode())}}}", continuations=continuations
        )
    if not response.ok:
        hint = "the application's permissions" if inbox.oauth else "the password"
        if not inbox.oauth and inbox.host.lower().startswith("outlook.office"):
            hint = "the docs: Microsoft 365 takes no passwords, so set oauth: microsoft"
        raise MailAuthenticationError(
            f"The mail server refused to sign in ({response.server_message}). "
            f"Check the username and {hint}."
        )


async def _authenticate_with_sasl(
    imap: ImapProtocol, mechanism: str, credentials: str
) -> ImapResponse:
    encoded_response = b64encode(credentials.encode())
    imap.secrets.append(encoded_response.decode())
    # A rejection starts with a second challenge, which requires an empty response.
    return await imap.send_command("AUTHENTICATE", mechanism, continuations=[encoded_response, b""])
