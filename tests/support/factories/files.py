"""Builders for small files, and shortcuts for previewing them."""

import zipfile
from io import BytesIO

import pytest
import xlsxwriter

from mailtable_contracts.pipeline_spec import FileSecrets, PipelineSpec
from mailtable_contracts.read_options import Column, ReadOptions
from mailtable_tables.errors import InvalidFileError
from mailtable_tables.previews.runner import preview_content


def build_columns(**types):
    return [Column(name=name, type=kind) for name, kind in types.items()]


def read_file(data, feed=(), name="report.csv", password=None, as_text=False, **options):
    data = data.encode() if isinstance(data, str) else data
    spec = PipelineSpec(
        options=ReadOptions(**options), columns=feed, secrets=FileSecrets(password=password)
    )
    return preview_content(data, name, spec, as_text=as_text)


def get_read_error(*args, **options):
    with pytest.raises(InvalidFileError) as caught:
        read_file(*args, **options)
    return caught.value


def build_workbook(**sheets):
    with xlsxwriter.Workbook(file := BytesIO(), {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            if name == "hidden":
                sheet.hide()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return file.getvalue()


def build_zip(files):
    with zipfile.ZipFile(file := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()
