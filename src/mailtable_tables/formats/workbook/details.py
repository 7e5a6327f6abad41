"""What calamine does not report about a workbook's cells."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from mailtable_tables.formats.workbook.number_formats import FormattedCell


@dataclass(frozen=True, kw_only=True)
class WorkbookDetails:
    """The functions take a sheet's name."""

    # The workbook, rewritten if calamine would misread the original.
    content: bytes
    has_vertical_merges: bool
    # Whether the text is in a code page that the workbook does not name.
    lacks_code_page: bool = False
    find_formatted_cells: Callable[[str], Iterable[FormattedCell]] = lambda sheet_name: ()
    # The row and column indexes of formulas without a result, unless `content` marks them.
    find_uncalculated_cells: Callable[[str], Iterable[tuple[int, int]]] = lambda sheet_name: ()
