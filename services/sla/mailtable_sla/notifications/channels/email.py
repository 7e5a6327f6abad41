"""Sends a notification as plain-text email, always over verified TLS."""

import asyncio
import ssl
from email.message import EmailMessage
from email.utils import format_datetime, parseaddr

import aiosmtplib

from mailtable_core.definitions.feed.notification_targets import parse_recipients
from mailtable_core.errors import PermanentError, TransientError
from mailtable_sla.notifications.errors import PartialSendError
from mailtable_sla.notifications.queue import NotificationPayload
from mailtable_sla.notifications.session import NotificationTarget, SendSession


def _build_message(
    sender: str, target: NotificationTarget, payload: NotificationPayload
) -> EmailMessage:
    message = EmailMessage()
    message["From"] = sender
    message["To"] = ", ".join(parse_recipients(target.address))
    prefix = "" if target.role == "supplier" else "[mailtable] "
    message["Subject"] = prefix + payload.title
    message["Date"] = format_datetime(payload.timestamp)
    # Equal for every attempt, so that a mailbox can discard a duplicate.
    message["Message-ID"] = f"<{payload.id}@{parseaddr(sender)[1].rpartition('@')[2]}>"
    message["Auto-Submitted"] = "auto-generated"  # No out-of-office replies (RFC 3834).
    message["X-Auto-Response-Suppress"] = "All"  # The same, for Exchange.
    paragraphs = filter(None, [f"{payload.title}.", *payload.lines, payload.url])
    message.set_content("\n\n".join(paragraphs))
    return message


async def send_payload(
    session: SendSession, target: NotificationTarget, payload: NotificationPayload
) -> None:
    ctx, settings = session.ctx, session.ctx.settings
    sender = settings.smtp_from or settings.smtp_username or ""
    if not settings.smtp_host or "@" not in sender:
        raise PermanentError(
            "Email needs MAILTABLE_SMTP_HOST, and an address in MAILTABLE_SMTP_FROM."
        )
    password = settings.smtp_password.get_secret_value() if settings.smtp_password else None
    uses_oauth = settings.smtp_oauth_token_url is not None
    default_security = "tls" if settings.smtp_port == 465 else "starttls"
    uses_implicit_tls = (settings.smtp_security or default_security) == "tls"
    try:
        async with asyncio.timeout(settings.send_seconds):
            refused_recipients, _ = await aiosmtplib.send(
                _build_message(sender, target, payload),
                hostname=settings.smtp_host,
                port=settings.smtp_port,
                username=settings.smtp_username,
                password=password,
                oauth_token_generator=session.smtp_tokens.get_access_token if uses_oauth else None,
                use_tls=uses_implicit_tls,
                start_tls=not uses_implicit_tls,  # True fails if the server lacks STARTTLS.
                tls_context=ctx.address_policy.tls_context,
            )
    except aiosmtplib.SMTPAuthenticationError:
        session.smtp_tokens.discard_token()
        credential = "MAILTABLE_SMTP_OAUTH_SCOPE" if uses_oauth else "MAILTABLE_SMTP_PASSWORD"
        raise TransientError(
            f"The mail server refused the login. Check MAILTABLE_SMTP_USERNAME and {credential}."
        ) from None
    except (aiosmtplib.SMTPException, OSError) as error:
        raise TransientError(f"The mail server {_describe_smtp_error(error)}.") from None
    if refused_recipients:
        raise PartialSendError(
            f"The mail server refused {len(refused_recipients)} of the recipients."
        )


def _describe_smtp_error(error: Exception) -> str:
    """Describe `error` without the server's response text, which may include an address."""
    if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in (error, error.__cause__)):
        return "has a certificate that is not trusted, or is for another name"
    if isinstance(error, aiosmtplib.SMTPRecipientsRefused):
        return "refused every recipient"
    if isinstance(error, aiosmtplib.SMTPResponseException):
        return f"answered {error.code}"
    if isinstance(error, OSError):
        return "cannot be reached. Check MAILTABLE_SMTP_HOST, its port and MAILTABLE_SMTP_SECURITY"
    return "does not offer STARTTLS, or no login that can be used. Mail is only sent over TLS"
