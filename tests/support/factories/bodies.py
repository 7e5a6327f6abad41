"""Building mail that has its report in the body, or a link to it."""

from email import message_from_bytes
from email.policy import SMTP

from tests.support.factories.mail import build_mail


def build_body_mail(*, text="See the HTML part.", html=None, logo=False, **options):
    message = message_from_bytes(build_mail(**options), policy=SMTP)
    message.set_content(text)
    if html:
        message.add_alternative(html, subtype="html")
    if logo:
        message.add_attachment(b"\x89PNG\r\n\x1a\n", "image", "png", filename="logo.png")
    return message.as_bytes()


def build_html_table(*rows):
    cells = ("".join(f"<td>{cell}</td>" for cell in row.split(",")) for row in rows)
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"
