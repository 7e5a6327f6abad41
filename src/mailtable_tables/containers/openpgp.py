"""Decryption and verification of OpenPGP messages. This module needs the extra `pgp`."""

from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryFile
from typing import IO, NamedTuple

import pysequoia
from pysequoia.packet import PacketPile, Tag

from mailtable_contracts.file_names import strip_wrapper_suffix
from mailtable_contracts.pipeline_spec import FileSecrets
from mailtable_tables.containers import archive
from mailtable_tables.containers.spooling import ContentSpool
from mailtable_tables.errors import InvalidFileError, build_password_error
from mailtable_tables.formats.base import READ_BUFFER_BYTES, InputFile, ReadContext

# pysequoia raises RuntimeError for every failure, so only the text identifies the cause.
_NO_KEY = "No key to decrypt"
_NO_VALID_SIGNATURE = "Signature verification failed"
_POLICY_VIOLATION = "Policy rejected"


class Plaintext(NamedTuple):
    file: InputFile
    # Whether a key in `pgp_signer` made a valid signature.
    is_signed: bool


def decrypt_message(file: InputFile, context: ReadContext) -> Plaintext:
    """Return the content of a message that is encrypted, signed or both."""
    secrets = context.secrets
    signers = _load_signers(secrets.pgp_signer) if secrets.pgp_signer else []
    # With no decryptor, a passphrase decrypts the message, or the message is only signed.
    for decryptor in _load_decryptors(secrets) or [None]:
        for certificates in [signers, []] if signers else [[]]:
            try:
                spool = _decrypt_to_spool(file, context, decryptor, certificates)
            except RuntimeError as error:
                if _NO_KEY in str(error):
                    break
                if _NO_VALID_SIGNATURE not in str(error):
                    raise _build_unreadable_error(error) from None
            else:
                return Plaintext(_build_plaintext_file(file, spool), is_signed=bool(certificates))
    raise _build_no_key_error(file, secrets)


def verify_cleartext(file: InputFile, context: ReadContext) -> Plaintext:
    """Return the text of a clear-signed message. `context.secrets.pgp_signer` must be set."""
    signers = _load_signers(context.secrets.pgp_signer or "")
    try:
        text = pysequoia.verify(file.content, store=lambda key_ids: signers).bytes or b""
    except RuntimeError:
        message = (
            "The file's signature is not valid for a key in pgp_signer. "
            "If the sender has a new key, add that public key to pgp_signer."
        )
        raise InvalidFileError("bad_signature", message) from None
    # The last line terminator is not part of the signed text (RFC 9580, 7.1).
    return Plaintext(_build_plaintext_file(file, ContentSpool([text, b"\n"])), is_signed=True)


def _build_plaintext_file(file: InputFile, spool: ContentSpool) -> InputFile:
    name = strip_wrapper_suffix(file.name)
    return InputFile(name, spool.iter_bytes, member_path=file.member_path, depth=file.depth + 1)


def _decrypt_to_spool(
    file: InputFile,
    context: ReadContext,
    decryptor: pysequoia.PyDecryptor | None,
    signers: list[pysequoia.Cert],
) -> ContentSpool:
    """Decrypt through files: the size is unknown, and the sandbox limits the size of a file."""
    with TemporaryFile() as ciphertext, TemporaryFile() as plaintext:
        ciphertext.writelines(file.iter_bytes())
        ciphertext.seek(0)
        try:
            pysequoia.decrypt_file(
                f"/dev/fd/{ciphertext.fileno()}",
                f"/dev/fd/{plaintext.fileno()}",
                decryptor=decryptor,
                passwords=[context.password or ""],
                store=(lambda key_ids: signers) if signers else None,
            )
        except (RuntimeError, OSError) as error:
            archive.enforce_unpacked_limit(context.unpacked_bytes + plaintext.seek(0, 2))
            raise RuntimeError(str(error)) from None
        return ContentSpool(archive.count_unpacked_bytes(_iter_stream(plaintext), context))


def _iter_stream(stream: IO[bytes]) -> Iterator[bytes]:
    stream.seek(0)
    return iter(partial(stream.read, READ_BUFFER_BYTES), b"")


def _load_signers(armored_keys: str) -> list[pysequoia.Cert]:
    try:
        certificates = pysequoia.Cert.split_bytes(armored_keys.encode())
    except RuntimeError:
        certificates = []
    if not certificates:
        message = "pgp_signer is not a public key. Set it to the output of gpg --armor --export."
        raise InvalidFileError("bad_pgp_key", message)
    return certificates


def _load_decryptors(secrets: FileSecrets) -> list[pysequoia.PyDecryptor | None]:
    if not secrets.pgp_key:
        return []
    try:
        keys = pysequoia.Tsk.split_bytes(secrets.pgp_key.encode())
    except RuntimeError:
        keys = []
    if not keys or "PRIVATE KEY" not in secrets.pgp_key:
        message = (
            "pgp_key is not a private key. "
            "Set it to the output of gpg --armor --export-secret-keys."
        )
        raise InvalidFileError("bad_pgp_key", message)
    return [_unlock_key(key, secrets.password) for key in keys]


def _unlock_key(key: pysequoia.Tsk, password: str | None) -> pysequoia.PyDecryptor:
    try:
        return key.decryptor()
    except RuntimeError as error:
        if "is encrypted" not in str(error):
            message = (
                f"pgp_key cannot decrypt: {_get_summary(error)}. "
                "Export a key that has a valid encryption subkey."
            )
            raise InvalidFileError("bad_pgp_key", message) from None
    if not password:
        message = "pgp_key is protected by a passphrase. Set file_password to that passphrase."
        raise InvalidFileError("password_protected", message)
    try:
        return key.decryptor(password)
    except RuntimeError:
        message = "file_password is not the passphrase of pgp_key. Correct file_password."
        raise InvalidFileError("wrong_password", message) from None


def _build_no_key_error(file: InputFile, secrets: FileSecrets) -> InvalidFileError:
    try:
        tags = [packet.tag for packet in PacketPile.from_bytes(file.content)]
    except RuntimeError as error:
        return _build_unreadable_error(error)
    if Tag.SKESK in tags:
        if secrets.password:
            return build_password_error(secrets.password)
        message = "The file is OpenPGP-encrypted with a passphrase. Set file_password."
        return InvalidFileError("password_protected", message)
    if secrets.pgp_key:
        message = (
            "The file is OpenPGP-encrypted for another key than pgp_key. "
            "Add that private key to pgp_key, or send the sender your current public key."
        )
        return InvalidFileError("bad_pgp_key", message)
    message = "The file is OpenPGP-encrypted for a public key. Set pgp_key to the private key."
    return InvalidFileError("password_protected", message)


def _build_unreadable_error(error: RuntimeError) -> InvalidFileError:
    if _POLICY_VIOLATION in str(error):
        message = (
            f"The OpenPGP file uses an insecure algorithm ({_get_summary(error)}). "
            "Ask for AES with integrity protection, as in gpg --cipher-algo AES256."
        )
        return InvalidFileError("unsupported_format", message)
    message = (
        f"The OpenPGP file is damaged, or is compressed with bzip2 ({_get_summary(error)}). "
        "Ask for a new copy, made with gpg --compress-algo zlib."
    )
    return InvalidFileError("unreadable", message)


def _get_summary(error: RuntimeError) -> str:
    """Return the first line. A backtrace can follow it."""
    return str(error).partition("\n")[0][:200]
