"""Open a file: unwrap its containers, detect its format and return its tables."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from mailtable_contracts.pipeline_spec import FileSecrets, TextMatcher
from mailtable_contracts.read_options import Column, ReadOptions
from mailtable_tables.containers.traversal import ContainerReader
from mailtable_tables.errors import CandidateFix, InvalidFileError, NotTabularError
from mailtable_tables.formats import detection, registry, text_detection
from mailtable_tables.formats.base import FormatReader, InputFile, ReadContext
from mailtable_tables.frames.chunks import ValueChunk
from mailtable_tables.header_matching import match_header
from mailtable_tables.sheet_selection import select_tables
from mailtable_tables.table import Table
from mailtable_tables.text.decoder import TextDecoder


def read_tables(
    content: bytes | Path,
    filename: str,
    options: ReadOptions,
    columns: Sequence[Column] = (),
    *,
    secrets: FileSecrets | None = None,
    declared_encoding: str | None = None,
    filename_pattern: TextMatcher | None = None,
    notes: list[str] | None = None,
) -> list[Table]:
    """Return at least one table. A feed's `columns` guide sheet and header detection.

    Append to `notes` each file in a container that is not read, with the reason.
    """
    context = ReadContext(
        options=options,
        columns=columns,
        secrets=secrets or FileSecrets(),
        declared_encoding=declared_encoding,
        notes=[] if notes is None else notes,
    )
    if isinstance(content, Path):
        file = InputFile.from_path(content, filename)
    else:
        file = InputFile.from_bytes(content, filename)
    return ContainerReader(context, _read_plain_file, filename_pattern).read_attachment(file)


def _read_plain_file(file: InputFile, context: ReadContext) -> list[Table]:
    if context.options.format == "pdf" and registry.PDF_READER.matches_content(file):
        return _load_tables(registry.PDF_READER, file, context)
    if reader := registry.find_binary_reader(file):
        _check_format(reader, context.options)
        return _load_tables(reader, file, context)
    if detection.is_office_file(file):
        raise detection.build_unsupported_error(file, "an office document, not a workbook")
    if file.suffix == ".eml":
        raise NotTabularError("not_a_table", "The file is an email message, not a table.")
    return _read_text(file, context)


def _read_text(file: InputFile, context: ReadContext) -> list[Table]:
    detection.reject_binary_file(file)
    # A part's charset does not describe the members of an archive.
    declared_encoding = None if file.depth else context.declared_encoding
    declared_encoding = text_detection.get_xml_encoding(file) or declared_encoding
    decoder = TextDecoder(file, context.options.encoding or declared_encoding)
    utf8_file = replace(file, iter_bytes=decoder.iter_utf8, buffer=None, encoded_buffer=file.buffer)
    try:
        reader = registry.find_text_reader(utf8_file, context)
        tables = _load_tables(reader, utf8_file, context)
    except InvalidFileError as error:
        is_requested_xml = context.options.format == "xml" and text_detection.is_xml_data(file)
        can_be_data = is_requested_xml or detection.can_be_data(file)
        if error.code in ("bad_encoding", "bad_quote") and not can_be_data:
            raise detection.build_unsupported_error(file, "not text") from None
        raise
    if not detection.has_data_suffix(file) and all(
        _is_prose(table, reader.name, context.columns) for table in tables
    ):
        raise detection.build_unsupported_error(file, "text without a table")
    _check_format(reader, context.options)
    if encoding := decoder.detected_code_page:
        for table in tables:
            table.add_note(
                f"The file is not UTF-8 and was decoded as {encoding}. Set encoding to override."
            )
            # cp1252 is weak evidence: text such as Köln decodes identically in cp1250.
            if encoding != "cp1252":
                table.detected_options["encoding"] = encoding
    return tables


def _is_prose(table: Table, format_name: str, columns: Sequence[Column]) -> bool:
    """Return whether a .txt or .htm file is a signature or disclaimer, not a changed report."""
    if table.layout is None:
        return False
    has_header = bool(table.layout.header_cells)
    if has_header and match_header(table, columns).header_indexes:
        return False
    if format_name == "html":
        return bool(columns)
    column_count = len(table.header)
    if not has_header:
        return column_count == 1 and len(columns) != 1
    is_ragged = any(isinstance(chunk, ValueChunk) for chunk in islice(table.iter_chunks(), 1))
    if column_count == 1 or any(header.endswith((".", "!")) for header in table.header):
        return True
    return column_count < 3 and (is_ragged or bool(columns and table.is_comma_separated))


def _check_format(reader: FormatReader, options: ReadOptions) -> None:
    if options.format and options.format not in (reader.name, *reader.aliases):
        message = f"The file is {reader.name.upper()}, but format={options.format}."
        candidates = (CandidateFix({"format": reader.name}),)
        raise InvalidFileError("wrong_format", message, candidates=candidates)


def _load_tables(reader: FormatReader, file: InputFile, context: ReadContext) -> list[Table]:
    tables = select_tables(reader.read_sheets(file, context), context)
    if not tables:
        error_type = InvalidFileError if detection.has_data_suffix(file) else NotTabularError
        raise error_type("empty", "The file is empty and has no header. Ask for a new copy.")
    for table in tables:
        table.member = file.member_path
    return tables
