"""The adapter for PDFium: the words and ruling lines of each page."""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from ctypes import c_double, c_float, c_int
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from mailtable_tables import limits
from mailtable_tables.errors import build_corrupt_file_error, build_password_error
from mailtable_tables.formats.pdf.geometry import (
    INVISIBLE_TEXT,
    MIN_WORD_GAP,
    PageContent,
    Ruling,
    Word,
)

# In points. A thicker filled rectangle is a background.
_MAX_RULING_THICKNESS = 3.0
_MAX_RULING_SLANT = 0.5
# The share of a page's area from which images may be a scan.
_MIN_SCAN_COVERAGE = 0.25
# The number of curve segments from which a page may have text that was converted to outlines.
_MIN_OUTLINE_CURVES = 5000
# PDFium reports a hyphen at the end of a line as U+0002.
_REPLACEMENTS = {"\x02": "-", "\xad": "-", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl"}
_Point = tuple[float, float]


def iter_pages(content: bytes, password: str | None) -> Iterator[PageContent]:
    try:
        with closing(_open_document(content, password)) as document:
            limits.enforce_limit(len(document), limits.MAX_PDF_PAGES, "pages")
            element_count = 0
            for index in range(len(document)):
                with closing(document[index]) as page:
                    text_page = page.get_textpage()
                    element_count += text_page.count_chars()
                    limits.enforce_limit(element_count, limits.MAX_PDF_CHARS, "characters")
                    yield _read_page(page, text_page, index + 1)
    except pdfium.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            raise build_password_error(password) from None
        raise build_corrupt_file_error("PDF", error) from None


def _open_document(content: bytes, password: str | None) -> Any:
    try:
        return pdfium.PdfDocument(content)
    except pdfium.PdfiumError:
        # Only now: PDFium refuses a wrong password even for a file that opens without one.
        return pdfium.PdfDocument(content, password=password)


def _read_page(page: Any, text_page: Any, number: int) -> PageContent:
    quarter_turns = _find_text_direction(text_page)
    words, rotated_words = _read_words(text_page.raw, quarter_turns)
    graphics = _GraphicsReader(quarter_turns)
    graphics.read_objects(page.raw, raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject, [])
    width, height = page.get_size()
    return PageContent(
        number=number,
        words=words,
        rotated_words=rotated_words,
        horizontal_rulings=graphics.horizontal_rulings,
        vertical_rulings=graphics.vertical_rulings,
        may_be_scan=graphics.image_area > _MIN_SCAN_COVERAGE * width * height
        or graphics.curve_count > _MIN_OUTLINE_CURVES,
    )


def _rotate_point(x: float, y: float, quarter_turns: int) -> _Point:
    return ((x, -y), (y, x), (-x, y), (-y, -x))[quarter_turns]


def _get_quarter_turns(matrix: Any) -> int | None:
    """Return the direction of text, or None if it is diagonal, as a watermark is."""
    turns = math.atan2(matrix.b, matrix.a) / (math.pi / 2)
    return round(turns) % 4 if abs(turns - round(turns)) < 0.2 else None


def _find_text_direction(text_page: Any) -> int:
    matrix, char_count = raw.FS_MATRIX(), text_page.count_chars()
    directions: Counter[int] = Counter()
    for index in range(0, char_count, char_count // 100 + 1):
        if not raw.FPDFText_IsGenerated(text_page.raw, index):
            raw.FPDFText_GetMatrix(text_page.raw, index, matrix)
            directions[_get_quarter_turns(matrix) or 0] += 1
    return max(directions, key=directions.__getitem__, default=0)


def _read_words(handle: Any, quarter_turns: int) -> tuple[list[Word], list[Word]]:
    """Return the words in the page's main direction, and the characters at right angles."""
    words: list[Word] = []
    rotated_words: list[Word] = []
    box, matrix, x, y = raw.FS_RECTF(), raw.FS_MATRIX(), c_double(), c_double()
    object_address, object_index, font_size = b"", 0, 0.0
    direction = object_defect = None
    for index in range(raw.FPDFText_CountChars(handle)):
        code_point = raw.FPDFText_GetUnicode(handle, index)
        char = chr(code_point) if code_point <= 0x10FFFF else "\ufffd"
        if char.isspace() and raw.FPDFText_IsGenerated(handle, index):
            continue
        text_object = raw.FPDFText_GetTextObject(handle, index)
        if bytes(text_object) != object_address:
            object_address, object_index = bytes(text_object), object_index + 1
            raw.FPDFText_GetMatrix(handle, index, matrix)
            direction = _get_quarter_turns(matrix)
            scale = math.hypot(matrix.c, matrix.d)
            font_size = abs(raw.FPDFText_GetFontSize(handle, index)) * scale
            object_defect = _find_object_defect(text_object)
        if direction is None:
            continue
        raw.FPDFText_GetLooseCharBox(handle, index, box)
        raw.FPDFText_GetCharOrigin(handle, index, x, y)
        left, baseline = _rotate_point(x.value, y.value, quarter_turns)
        right = (box.right, box.top, -box.left, -box.bottom)[quarter_turns]
        previous = words[-1] if words else None
        if char.isspace():
            if previous and abs(left - previous.right) < 2 * MIN_WORD_GAP * font_size:
                # The box of a glyph such as f overhangs the space after it.
                previous.right, previous.space_width = min(left, previous.right), right - left
            continue
        char = _REPLACEMENTS.get(char, char)
        defect = object_defect or _find_char_defect(handle, index, char[0])
        if direction != quarter_turns:
            rotated_words.append(Word(char, left, right, baseline, font_size, object_index))
        elif (
            previous
            and previous.object_index == object_index
            and previous.left <= left <= previous.right + MIN_WORD_GAP * font_size
        ):
            previous.text += char
            previous.right, previous.space_width = right, 0.0
            previous.defect = previous.defect or defect
        else:
            words.append(Word(char, left, right, baseline, font_size, object_index, defect=defect))
    return words, rotated_words


def _find_object_defect(text_object: Any) -> str | None:
    if raw.FPDFTextObj_GetTextRenderMode(text_object) == raw.FPDF_TEXTRENDERMODE_INVISIBLE:
        return INVISIBLE_TEXT
    return None


def _find_char_defect(handle: Any, index: int, char: str) -> str | None:
    if not char.isprintable() or char == "\ufffd" or raw.FPDFText_HasUnicodeMapError(handle, index):
        return "has a character that its font does not map to Unicode"
    if not char.isascii() and unicodedata.bidirectional(char) in ("R", "AL"):
        return "has right-to-left text"
    return None


class _GraphicsReader:
    def __init__(self, quarter_turns: int) -> None:
        self._quarter_turns = quarter_turns
        self._element_count = 0
        self.horizontal_rulings: list[Ruling] = []
        self.vertical_rulings: list[Ruling] = []
        self.image_area = 0.0
        self.curve_count = 0

    def read_objects(
        self, parent: Any, count_objects: Any, get_object: Any, outer_matrices: list[Any]
    ) -> None:
        """`parent` is a page or a form XObject. PDFium limits the nesting of forms."""
        for index in range(count_objects(parent)):
            handle = get_object(parent, index)
            object_type = raw.FPDFPageObj_GetType(handle)
            if object_type == raw.FPDF_PAGEOBJ_TEXT:
                continue
            self._add_elements(1)
            matrix = raw.FS_MATRIX()
            raw.FPDFPageObj_GetMatrix(handle, matrix)
            matrices = [matrix, *outer_matrices]
            if object_type == raw.FPDF_PAGEOBJ_PATH:
                self._read_path(handle, matrices)
            elif object_type == raw.FPDF_PAGEOBJ_IMAGE:
                self.image_area += math.prod(abs(m.a * m.d - m.b * m.c) for m in matrices)
            elif object_type == raw.FPDF_PAGEOBJ_FORM:
                self.read_objects(
                    handle, raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject, matrices
                )

    def _add_elements(self, count: int) -> None:
        self._element_count += count
        limits.enforce_limit(
            self._element_count, limits.MAX_PDF_PAGE_GRAPHICS, "graphic elements on a page"
        )

    def _read_path(self, handle: Any, matrices: list[Any]) -> None:
        fill_mode, is_stroked, x, y = c_int(), c_int(), c_float(), c_float()
        raw.FPDFPath_GetDrawMode(handle, fill_mode, is_stroked)
        segment_count = raw.FPDFPath_CountSegments(handle)
        self._add_elements(segment_count)
        subpaths: list[list[_Point]] = [[]]
        for index in range(segment_count):
            segment = raw.FPDFPath_GetPathSegment(handle, index)
            segment_type = raw.FPDFPathSegment_GetType(segment)
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            point = self._transform_point(x.value, y.value, matrices)
            self.curve_count += segment_type == raw.FPDF_SEGMENT_BEZIERTO
            if segment_type == raw.FPDF_SEGMENT_MOVETO:
                subpaths.append([])
            elif is_stroked and segment_type == raw.FPDF_SEGMENT_LINETO and subpaths[-1]:
                self._add_ruling([subpaths[-1][-1], point], _MAX_RULING_SLANT)
            subpaths[-1].append(point)
        if fill_mode and not is_stroked:
            for points in filter(None, subpaths):
                self._add_ruling(points, _MAX_RULING_THICKNESS)

    def _transform_point(self, x: float, y: float, matrices: list[Any]) -> _Point:
        for m in matrices:
            x, y = m.a * x + m.c * y + m.e, m.b * x + m.d * y + m.f
        return _rotate_point(x, y, self._quarter_turns)

    def _add_ruling(self, points: list[_Point], max_thickness: float) -> None:
        xs, ys = zip(*points, strict=True)
        left, right, top, bottom = min(xs), max(xs), min(ys), max(ys)
        if bottom - top <= max_thickness and right - left > _MAX_RULING_THICKNESS:
            self.horizontal_rulings.append(Ruling((top + bottom) / 2, left, right))
        elif right - left <= max_thickness and bottom - top > _MAX_RULING_THICKNESS:
            self.vertical_rulings.append(Ruling((left + right) / 2, top, bottom))
