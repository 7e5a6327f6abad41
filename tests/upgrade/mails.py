"""The mail in the fixture, by the stage at which the release collects it."""

from email.message import EmailMessage
from email.policy import SMTP

HEADER = "sku,quantity\n"
TYPES_HEADER = "SKU,quantity,price,weight,active,sold_on,opens_at,updated_at\n"
TYPES_VALUES = "9.50,0.25,true,2026-01-05,09:30:00,2026-01-05T09:30:00Z\n"

FIRST_POLL = {
    "orders-first.csv": HEADER + "A,1\nB,2\n",
    "orders-duplicate.csv": HEADER + "A,1\nB,2\n",
    "orders-undone.csv": HEADER + "U,9\n",
    "orders-dismissed.csv": HEADER + "X,many\n",
    "orders-learned.csv": "sku,quantity,region\nC,3,north\n",
    "prices-first.csv": HEADER + "A,10\nB,20\n",
    "prices-second.csv": HEADER + "B,21\n",
    "prices-held.csv": "sku,quantity,note\nH,40,new\n",
    "stock-first.csv": HEADER + "A,5\nB,6\n",
    "stock-second.csv": HEADER + "A,7\nC,8\n",
    "sales-20260104.csv": HEADER + "A,100\n",
    "sales-20260105.csv": HEADER + "A,200\n",
    "sales-20260105-corrected.csv": HEADER + "A,201\n",
    "types-20260105.csv": TYPES_HEADER + "Ä,1," + TYPES_VALUES,
    "unmatched.csv": HEADER + "N,0\n",
}
FUTURE_DATED = {"rates-future.csv": HEADER + "A,1\n"}
BACKDATED = {"stock-backdated.csv": HEADER + "A,4\nB,4\n"}
AFTER_FUTURE_DATED = {"rates-superseded.csv": HEADER + "A,2\n"}
ROUTED_ONLY = {"orders-routed.csv": "sku,quantity,region\nD,4,south\n"}
COLLECTED_ONLY = {"prices-collected.csv": HEADER + "E,50\n"}


def build_mail(filename, content):
    """Return the same bytes on every call. An image comes first, so the file is part 1."""
    message = EmailMessage(policy=SMTP)
    message["From"] = "Acme <reports@acme.example>"
    message["To"] = "data@lab.example"
    message["Subject"] = f"Résumé {filename}"
    message["Date"] = "Mon, 05 Jan 2026 09:00:00 +0000"
    message["Message-ID"] = f"<{filename}@acme.example>"
    message.set_content("Attached.")
    message.add_attachment(b"\x89PNG\r\n\x1a\n", "image", "png", filename="logo.png")
    message.add_attachment(content.encode(), "application", "octet-stream", filename=filename)
    message.set_boundary("boundary")
    return message.as_bytes()
