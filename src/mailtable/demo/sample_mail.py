"""Sample mail from four suppliers, dated within the last five days."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime

from mailtable.demo.mail_server import USERNAME

_PRODUCTS = [("Hex bolt", "0.45"), ("Hinge", "12.90"), ("Ball valve", "148.00"), ("Crate", "31.25")]


def generate_sample_mail(now: datetime, report_url: str) -> Iterator[tuple[datetime, bytes]]:
    for days_ago in (4, 3, 2, 1, 0):
        sent_at = now - timedelta(days=days_ago, minutes=30)
        lines = ["Order ID,Product,Quantity,Price,Ordered"]
        for product_index, (product, price) in enumerate(_PRODUCTS):
            quantity = (
                "a dozen" if (days_ago, product_index) == (1, 2) else 2 + product_index * days_ago
            )
            order_id = int(f"{sent_at:%j}{product_index}")
            lines.append(f"{order_id},{product},{quantity},{price},{sent_at:%Y-%m-%d}")
        filename = f"orders-{sent_at:%Y-%m-%d}.csv"
        yield _build_mail(
            sent_at,
            sender="reports@acme.example",
            subject="Daily orders",
            filename=filename,
            content="\n".join(lines).encode(),
        )
    # As a German Excel saves it: a title, semicolons, decimal commas and Windows-1252.
    prices = "Preisliste\r\n\r\nArtikel;Ort;Preis\r\n00417;Köln;1.234,50\r\n00982;Zürich;0,25\r\n"
    sent_at = now - timedelta(minutes=20)
    yield _build_mail(
        sent_at,
        sender="preise@nord.example",
        subject="Preisliste",
        filename="preise.csv",
        content=prices.encode("cp1252"),
    )
    sent_at = now - timedelta(minutes=10)
    yield _build_mail(
        sent_at,
        sender="stock@globex.example",
        subject="Inventory",
        filename="stock.csv",
        content=b"sku,on_hand\nA1,40\n",
    )
    sent_at = now - timedelta(minutes=5)
    message = _build_message(sent_at, sender="noreply@ads.example", subject="Your report is ready")
    message.set_content(f"View report: {report_url}")
    yield sent_at, message.as_bytes()


def _build_message(sent_at: datetime, sender: str, subject: str) -> EmailMessage:
    message = EmailMessage(policy=SMTP)
    message["From"], message["To"], message["Subject"] = sender, USERNAME, subject
    message["Date"] = format_datetime(sent_at)
    return message


def _build_mail(
    sent_at: datetime, sender: str, subject: str, filename: str, content: bytes
) -> tuple[datetime, bytes]:
    message = _build_message(sent_at, sender, subject)
    message.set_content("The file is attached.")
    message.add_attachment(content, "text", "csv", filename=filename)
    return sent_at, message.as_bytes()
