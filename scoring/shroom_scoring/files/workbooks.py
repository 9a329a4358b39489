"""Excel workbooks."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from shroom_scoring.files.budget import Budget
from shroom_scoring.files.grids import Line, without_blank_lines
from shroom_scoring.limits import MEGABYTE
from shroom_scoring.problems import Refused, refusal

_VALUES_PER_TAG = 4
"""openpyxl takes about as long over one XML tag as other readers take over this many values."""
_LAST_ROW = 2**20


def read_sheets(data: bytes, budget: Budget) -> dict[str, list[Line]]:
    """Return the non-blank lines of each visible sheet by its title, leaving out empty sheets."""
    import openpyxl  # slow to import, and seldom needed

    try:
        _spend_tags(data, budget)
        with warnings.catch_warnings(action="ignore"):  # about styles that it doesn't support
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheets = {
                sheet.title: list(without_blank_lines(_lines(sheet, budget)))
                for sheet in book.worksheets
                if sheet.sheet_state == "visible"
            }
    except (Refused, MemoryError):
        raise
    except Exception as error:  # noqa: BLE001 - openpyxl lets its parsers' errors through
        raise refusal("format", f"The workbook is damaged ({error}). Save it again.") from None
    return {title: lines for title, lines in sheets.items() if lines}


def _spend_tags(data: bytes, budget: Budget) -> None:
    """Count a workbook's XML, since openpyxl loads all texts and styles before the first row."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for entry in archive.infolist():
            with archive.open(entry) as part:
                while block := part.read(MEGABYTE):
                    budget.spend_values(_VALUES_PER_TAG * block.count(b"<"))


def _lines(sheet: Any, budget: Budget) -> Iterator[Line]:
    sheet.reset_dimensions()  # some programs declare a wrong size
    for number, cells in enumerate(sheet.iter_rows(values_only=True), start=1):
        if any(cell is not None for cell in cells[budget.limits.columns :]):
            budget.limits.check_columns(len(cells))
        budget.spend_values(len(cells) + 1)  # a row is padded up to its last cell
        if cells.count(None) < len(cells):
            budget.spend_rows(1)
            yield number, [c if isinstance(c, int | float | None) else str(c) for c in cells]
        elif number > _LAST_ROW:
            return
