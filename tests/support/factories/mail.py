"""Building mail."""

from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate, make_msgid


def build_mail(files=(), *, sender="reports@acme.example", subject="Daily orders", headers=None):
    """Return a message's bytes. `files` is a dict or list of (name, text or bytes)."""
    message = EmailMessage(policy=SMTP)
    standard = {"From": sender, "To": "data@lab.example", "Subject": subject}
    standard |= {"Date": formatdate(), "Message-ID": make_msgid(domain="acme.example")}
    for name, value in (standard | (headers or {})).items():
        message[name] = value
    message.set_content("Attached.")
    for name, content in files.items() if isinstance(files, dict) else files:
        data = content.encode() if isinstance(content, str) else content
        message.add_attachment(data, "application", "octet-stream", filename=name)
    return message.as_bytes()


def build_part(kind, body, *headers):
    """Return a MIME part written out by hand, for what the library would put right."""
    return "\r\n".join([f"Content-Type: {kind}", *headers, "", ""]).encode() + body


def build_multipart(*parts, kind="mixed", boundary="b"):
    line = b"--" + boundary.encode()
    body = b"".join(b"%s\r\n%s\r\n" % (line, each) for each in parts) + line + b"--\r\n"
    return build_part(f"multipart/{kind}; boundary={boundary}", body)
