"""Serializes a generated `Mail` to the bytes that a mail server would store."""

import csv
from datetime import datetime
from email import message_from_bytes
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime
from io import BytesIO, StringIO

import xlsxwriter

from tests.model.steps import Row
from tests.support.factories.mail import build_mail

MAIL_SERVER = "mx.lab.example"
FORWARDER = "forwarder@lab.example"


def build_file(mail):
    """Return the attachment's bytes, which depend only on the rows, format and terminator."""
    table = [Row._fields, *mail.rows]
    if mail.file_format == "xlsx":
        with xlsxwriter.Workbook(buffer := BytesIO(), {"in_memory": True}) as workbook:
            workbook.set_properties({"created": datetime(2030, 1, 1)})
            sheet = workbook.add_worksheet()
            for row_index, row in enumerate(table):
                sheet.write_row(row_index, 0, row)
        return buffer.getvalue()
    quoting = csv.QUOTE_ALL if mail.file_format == "quoted_csv" else csv.QUOTE_MINIMAL
    csv.writer(text := StringIO(), quoting=quoting, lineterminator="\n").writerows(table)
    return (text.getvalue() if mail.has_final_terminator else text.getvalue()[:-1]).encode()


def get_filename(mail):
    extension = "xlsx" if mail.file_format == "xlsx" else "csv"
    return f"stock-{mail.report_date:%Y%m%d}.{extension}"


def build_message(mail):
    headers = {
        "Date": format_datetime(mail.original_sent_at or mail.received_at),
        "Message-ID": f"<{mail.number}@acme.example>",
    }
    files = {get_filename(mail): build_file(mail)}
    message = build_mail(files, sender=mail.sender, subject=f"Stock {mail.number}", headers=headers)
    if mail.original_sent_at:
        message = build_forward(mail, message)
    domain = (FORWARDER if mail.original_sent_at else mail.sender).partition("@")[2]
    trace = (
        f"Authentication-Results: {MAIL_SERVER}; dmarc={mail.dmarc} header.from={domain}\r\n"
        f"Received: from out.{domain} by {MAIL_SERVER}; {format_datetime(mail.received_at)}\r\n"
    )
    return trace.encode() + message


def build_forward(mail, original):
    forward = EmailMessage(policy=SMTP)
    forward["From"] = FORWARDER
    forward["Subject"] = f"Fwd: Stock {mail.number}"
    forward["Date"] = format_datetime(mail.received_at)
    forward["Message-ID"] = f"<{mail.number}@lab.example>"
    forward.set_content("See the attached message.")
    forward.add_attachment(message_from_bytes(original, policy=SMTP))
    return forward.as_bytes()
