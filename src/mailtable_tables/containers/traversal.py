"""Opens nested containers, and selects the files in them that a feed reads."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from mailtable_contracts import file_names
from mailtable_contracts.pipeline_spec import TextMatcher
from mailtable_tables import limits
from mailtable_tables.containers import archive, compression, tnef
from mailtable_tables.containers.office_encryption import decrypt_office_file
from mailtable_tables.errors import InvalidFileError, NotTabularError, UnmatchedContainerError
from mailtable_tables.extras import require_extra
from mailtable_tables.formats import detection, registry
from mailtable_tables.formats.base import InputFile, ReadContext
from mailtable_tables.table import Table

_MAX_LISTED_MEMBERS = 20
_TAR_MAGIC = (b"ustar\0", b"ustar ")
_SEVEN_ZIP_MAGIC = b"7z\xbc\xaf\x27\x1c"
# The armor line, or the header and first bytes of a packet that starts a message (RFC 9580, 10.3).
_OPENPGP_MESSAGE = re.compile(
    rb"""\s*-----BEGIN[ ]PGP[ ]MESSAGE-----
    | (\x84.|\x85..|\xc1[\x00-\xbf]|\xc1[\xc0-\xdf].)[\x03\x06]  # Public-key encrypted session key.
    | [\x8c\xc3][\x04-\x7f][\x04-\x06]  # Symmetric-key encrypted session key.
    | [\xa8\xca]\x03PGP  # Marker.
    | [\x90\xc4]\x0d\x03  # One-pass signature.
    | (\xa3|\xc8.)[\x01-\x03]  # Compressed data.""",
    re.VERBOSE | re.DOTALL,
)
_OPENPGP_CLEARTEXT = b"-----BEGIN PGP SIGNED MESSAGE-----"


@dataclass(frozen=True)
class ContainerReader:
    """Reads one level. The fields describe the containers around that level."""

    context: ReadContext
    # Reads a file that is not a container.
    read_plain_file: Callable[[InputFile, ReadContext], list[Table]]
    # The feed's `filename` rule, until an enclosing file's name matches it.
    filename_pattern: TextMatcher | None = None
    is_signed: bool = False

    def read_attachment(self, file: InputFile) -> list[Table]:
        """Return at least one table. The name of a plain attachment is the router's concern."""
        reader = self._select_reader(file) or replace(self, filename_pattern=None)
        return reader._read_file(file)

    def _select_reader(self, file: InputFile) -> "ContainerReader | None":
        """Return the reader for `file`, or None if the `filename` rule excludes the file."""
        if self.filename_pattern is None:
            return self
        name = PurePosixPath(file.name).name
        if file_names.is_envelope_name(name):
            return self
        if file_names.matches_unwrapped_name(self.filename_pattern, name):
            return replace(self, filename_pattern=None)
        return self if file_names.is_container_name(name) else None

    def _read_file(self, file: InputFile) -> list[Table]:
        context = self.context
        limits.enforce_limit(file.depth, limits.MAX_NESTING_DEPTH, "levels of nested archives")
        if detection.is_gzip(file):
            return self._read_file(archive.decompress_gzip(file, context))
        if compression.is_bzip2_or_xz(file):
            return self._read_file(compression.decompress_file(file, context))
        if detection.is_ole(file) and (decrypted := decrypt_office_file(file, context.password)):
            return self._read_file(decrypted)
        is_cleartext = bool(context.secrets.pgp_signer) and file.head.startswith(_OPENPGP_CLEARTEXT)
        if is_cleartext or _OPENPGP_MESSAGE.match(file.head):
            return self._read_openpgp(file, is_cleartext=is_cleartext)
        if tnef.is_tnef(file):
            return self._read_envelope(file, tnef.list_tnef_attachments(file, context))
        if (members := _list_archive_members(file, context)) is not None:
            return self._read_archive(file, members)
        if self.filename_pattern and not file_names.matches_unwrapped_name(
            self.filename_pattern, file.name
        ):
            raise self._build_no_table_error([file.name], has_match=False)
        tables = self.read_plain_file(file, context)
        if context.secrets.pgp_signer and not self.is_signed:
            message = (
                "The file has no valid OpenPGP signature from a key in pgp_signer. "
                "Ask the sender to sign the file, or add the sender's new public key to pgp_signer."
            )
            raise InvalidFileError("bad_signature", message)
        return tables

    def _read_openpgp(self, file: InputFile, *, is_cleartext: bool) -> list[Table]:
        secrets = self.context.secrets
        if file.member_path and not (secrets.pgp_key or secrets.password or secrets.pgp_signer):
            message = "The file is OpenPGP-encrypted or signed. Set pgp_key or file_password."
            raise NotTabularError("not_a_table", message)
        require_extra("pgp", "pysequoia", "an OpenPGP-encrypted file")
        from mailtable_tables.containers import mime_entity, openpgp

        open_message = openpgp.verify_cleartext if is_cleartext else openpgp.decrypt_message
        plaintext, is_signed = open_message(file, self.context)
        reader = replace(self, is_signed=self.is_signed or is_signed)
        if mime_entity.is_mime_entity(plaintext):
            attachments = mime_entity.list_mime_attachments(plaintext, self.context)
            return reader._read_envelope(file, attachments)
        return reader._read_file(plaintext)

    def _read_envelope(self, file: InputFile, attachments: list[InputFile]) -> list[Table]:
        """Read each of `attachments` as if it were attached to the message itself."""
        tables, has_match = [], False
        for attachment in attachments:
            inner_tables = self._read_member(attachment)
            has_match |= inner_tables is not None
            for table in inner_tables or ():
                path = (file.member_path, attachment.name, table.member)
                table.member = "/".join(filter(None, path))
                tables.append(table)
        if not tables:
            names = [attachment.name for attachment in attachments]
            raise self._build_no_table_error(names, has_match=has_match)
        return tables

    def _read_archive(self, file: InputFile, members: Iterable[InputFile]) -> list[Table]:
        pattern = self.context.options.member
        tables, names, has_match = [], [], False
        for member in members:
            names.append(member.name)
            is_selected = not pattern or archive.matches_member(member.member_path, pattern)
            if not is_selected and member.suffix != ".zip":
                reason = f"The name does not match member={pattern!r}."
                self.context.record_ignored_file(member.member_path, reason)
            elif (inner_tables := self._read_member(member)) is not None:
                tables += inner_tables
                has_match = True
        if tables or file.member_path:
            return tables
        if pattern and not self.filename_pattern:
            listing = _format_names(names)
            message = f"No table matches member={pattern!r}. The archive contains {listing}."
            raise InvalidFileError("no_member", message)
        raise self._build_no_table_error(names, has_match=has_match)

    def _read_member(self, member: InputFile) -> list[Table] | None:
        """Return the tables, or None if the `filename` rule excludes all of `member`."""
        path = member.member_path or member.name
        reader = self._select_reader(member)
        if reader is None:
            reason = f"The name does not match the feed's filename, {self.filename_pattern}."
            self.context.record_ignored_file(path, reason)
            return None
        try:
            return reader._read_file(member)
        except NotTabularError as error:
            self.context.record_ignored_file(path, error.message)
            return None if isinstance(error, UnmatchedContainerError) else []
        except InvalidFileError as error:
            raise replace(error, message=f"In {member.name}: {error.message}") from None

    def _build_no_table_error(self, names: list[str], *, has_match: bool) -> NotTabularError:
        contents = f"The archive contains {_format_names(names)}."
        if self.filename_pattern and not has_match:
            message = (
                f"No file in the archive matches the feed's filename, {self.filename_pattern}."
            )
            return UnmatchedContainerError("not_a_table", f"{message} {contents}")
        return NotTabularError("not_a_table", f"The archive has no table. {contents}")


def _list_archive_members(file: InputFile, context: ReadContext) -> Iterable[InputFile] | None:
    """Return None if `file` is not an archive."""
    if detection.is_zip(file):
        is_document = detection.is_office_file(file) or registry.find_binary_reader(file)
        return None if is_document else archive.iter_zip_members(file, context)
    if file.head[257:263] in _TAR_MAGIC and b"\0" in file.head[:257]:
        from mailtable_tables.containers.tar import list_tar_members

        return list_tar_members(file, context)
    if file.head.startswith(_SEVEN_ZIP_MAGIC):
        require_extra("7z", "py7zr", "a 7z archive")
        from mailtable_tables.containers.seven_zip import list_7z_members

        return list_7z_members(file, context)
    return None


def _format_names(names: list[str]) -> str:
    return ", ".join(names[:_MAX_LISTED_MEMBERS]) or "no files"
