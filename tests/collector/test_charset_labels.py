from tests.support.harnesses.collector import parse_original


def parse_subject(charset):
    return parse_original(f"From: a@x.example\r\nSubject: =?{charset}?Q?=A1=D2?=\r\n\r\n".encode())


def test_web_charset_label_decodes_subject_and_keeps_fingerprint():
    thai, western = parse_subject("windows-874"), parse_subject("windows-1252")

    assert (thai.subject, western.subject) == ("กา", "¡Ò")
    # Release 0.1.0 decoded an unknown label as Windows-1252.
    assert thai.fingerprint == western.fingerprint
