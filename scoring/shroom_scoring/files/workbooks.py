"""Excel workbooks."""

import io
import warnings
from collections.abc import Iterator
from typing import Any

from shroom_scoring.files.grids import Line, without_blank_lines
from shroom_scoring.limits import Limits
from shroom_scoring.problems import Refused, refusal


def read_sheets(data: bytes, limits: Limits) -> dict[str, list[Line]]:
    """Return the non-blank lines of each visible sheet by its title, leaving out empty sheets."""
    import openpyxl  # slow to import, and seldom needed

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles that it doesn't support
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheets = {
                sheet.title: list(without_blank_lines(_lines(sheet, limits)))
                for sheet in book.worksheets
                if sheet.sheet_state == "visible"
            }
    except Refused:
        raise
    except Exception as error:  # noqa: BLE001 - openpyxl lets its parsers' errors through
        raise refusal("format", f"The workbook is damaged ({error}). Save it again.") from None
    return {title: lines for title, lines in sheets.items() if lines}


def _lines(sheet: Any, limits: Limits) -> Iterator[Line]:
    sheet.reset_dimensions()  # some programs declare a wrong size
    count = 0
    for number, cells in enumerate(sheet.iter_rows(values_only=True), start=1):
        if any(cell is not None for cell in cells):
            limits.check_rows(count)
            count += 1
            yield number, [c if isinstance(c, int | float | None) else str(c) for c in cells]
        elif number > 2**20:  # past the last row that a sheet can have
            return
