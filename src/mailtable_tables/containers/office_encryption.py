"""Decryption of password-protected Office files, which are OLE containers."""

from io import BytesIO

from mailtable_tables.errors import build_password_error
from mailtable_tables.formats.base import InputFile

# Excel opens a workbook that has this password without prompting.
_DEFAULT_PASSWORD = "VelvetSweatshop"


def decrypt_office_file(file: InputFile, password: str | None) -> InputFile | None:
    """Return the decrypted file, or None if `file` is not encrypted."""
    import msoffcrypto

    encrypted, decrypted = BytesIO(file.content), BytesIO()
    try:
        office_file = msoffcrypto.OfficeFile(encrypted)
        if not office_file.is_encrypted():
            return None
    except Exception:  # msoffcrypto raises arbitrary exception types on malformed input.
        return None
    try:
        office_file.load_key(password=password or _DEFAULT_PASSWORD)
        office_file.decrypt(decrypted)
    except Exception:
        raise build_password_error(password) from None
    return InputFile.from_bytes(decrypted.getvalue(), file.name, file.member_path, file.depth + 1)
