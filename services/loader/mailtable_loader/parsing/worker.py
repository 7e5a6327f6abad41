"""The child side of parsing: runs a batch of files through the pipeline, and encodes the rows."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, groupby

from mailtable_contracts.pipeline_spec import PipelineSpec
from mailtable_contracts.read_options import Column, ReadOptions
from mailtable_loader.parsing.advice import add_verified_fixes
from mailtable_loader.parsing.column_constraints import build_column_constraints
from mailtable_loader.parsing.job import ParseInput, ParseJob, ParseReport, ParseResult
from mailtable_loader.parsing.message_files import FileExtractor
from mailtable_loader.parsing.row_encoder import encode_rows
from mailtable_loader.parsing.row_hashes import add_row_hashes, start_sketches
from mailtable_tables.errors import InvalidFileError
from mailtable_tables.pipeline import open_file, process_tables
from mailtable_tables.source_table import SourceFile, SourceTable

# Below this mean message size, threads cost more time than they save.
_MIN_THREADED_MESSAGE_BYTES = 256 * 1024


def preload_parsers() -> None:
    """Make the libraries load their models and start their threads. The sandbox calls this."""
    # Jobs arrive validated, so this process need not build any pydantic validator.
    columns = [Column.model_construct(name=name) for name in "ab"]
    spec = PipelineSpec(options=ReadOptions.model_construct(), columns=columns)
    file = SourceFile(file_id="", report=ParseReport())
    list(process_tables(spec, open_file(spec, file, 'a,b\n1,"é"\n'.encode(), "")))


def parse_files(job: ParseJob, inputs: Sequence[ParseInput]) -> Iterator[ParseResult]:
    reports = {parse_input.delivery_id: ParseReport() for parse_input in inputs}
    messages = [
        list(group) for _, group in groupby(inputs, lambda parse_input: id(parse_input.content))
    ]
    open_message = partial(_open_message_files, job.spec, reports)
    contents = [message[0].content for message in messages]
    byte_count = sum(len(content) for content in contents if isinstance(content, bytes))
    if byte_count < len(messages) * _MIN_THREADED_MESSAGE_BYTES:
        tables = list(chain.from_iterable(map(open_message, messages)))
        start_sketches(job, list(reports.values()))
        yield from _encode_tables(job, tables, reports)
    else:
        # Workbooks are parsed without the GIL, so later files open while one is converted.
        # All that are open by then are converted together, which saves Polars calls.
        with ThreadPoolExecutor(2) as executor:
            futures = deque(executor.submit(open_message, message) for message in messages)
            while futures:
                tables = futures.popleft().result()
                while futures and futures[0].done():
                    tables += futures.popleft().result()
                start_sketches(job, [reports[table.file.file_id] for table in tables])
                yield from _encode_tables(job, tables, reports)
    add_verified_fixes(job.spec, inputs, reports)
    yield reports


def _open_message_files(
    spec: PipelineSpec, reports: Mapping[str, ParseReport], inputs: Sequence[ParseInput]
) -> list[SourceTable]:
    """Return the loadable tables in `inputs`, which all belong to one message."""
    extractor = FileExtractor(inputs[0].content, spec.options)
    loadable_tables = []
    for parse_input in inputs:
        report = reports[parse_input.delivery_id]
        try:
            content, filename, declared_encoding = extractor.extract_file(parse_input)
            file = SourceFile(
                file_id=parse_input.delivery_id,
                report=report,
                metadata=parse_input.metadata,
                declared_encoding=declared_encoding,
            )
            tables = open_file(spec, file, content, filename)
        except InvalidFileError as error:
            report.record_error(error)
            continue
        if parse_input.metadata and not report.error:
            loadable_tables += tables
    return loadable_tables


def _encode_tables(
    job: ParseJob, tables: Sequence[SourceTable], reports: Mapping[str, ParseReport]
) -> Iterator[ParseResult]:
    columns = [*job.spec.columns, *job.spec.metadata_columns]
    constraints = build_column_constraints(columns, job.table_schema)
    table_reports = [reports[table.file.file_id] for table in tables]
    for rows in process_tables(job.spec, tables, constraints=constraints):
        add_row_hashes(job, table_reports, rows)
        yield [
            (tables[table_index].file.file_id, chunk)
            for table_index, chunk in encode_rows(rows, columns, job.engine)
            if not table_reports[table_index].error
        ]
