"""Limits on the size of input files."""

import os
from dataclasses import dataclass, fields

from shroom_scoring.problems import refusal

MEGABYTE = 1024 * 1024


@dataclass(frozen=True, kw_only=True)
class Limits:
    upload_mb: int = 50
    """The size of an upload or of an attached file."""
    unpacked_mb: int = 200
    """The size of all that a zip, gzip or xlsx file unpacks to."""
    members: int = 1_000
    """The number of files in an archive, with those in nested archives."""
    nesting: int = 32
    """The depth of JSON, and of archives within archives."""
    datapoints: int = 1_000_000
    """The number of rows in one table."""
    columns: int = 2_000
    """The number of columns in one table."""
    cell_characters: int = 1_000_000
    """The length of a cell's text. A row of CSV may be four times as long."""
    spans: int = 10_000
    """The number of spans in one datapoint's labels."""
    rows: int = 10_000_000
    """The number of rows in all tables of a file. Predictions get fewer."""
    values: int = 100_000_000
    """The number of cells and list entries in all tables of a file. Predictions get fewer."""
    spare_rows: int = 50_000
    """The rows that predictions may have beyond those that their splits call for."""
    spare_values: int = 2_000_000
    """The values that predictions may have beyond those that their splits call for."""
    check_mb: int = 220
    """The memory in which a site checks an upload, beyond what its splits and size call for."""
    check_seconds: int = 10
    """The CPU time in which a site checks an upload, beyond what its splits and size call for."""
    metric_mb: int = 1_000
    """The memory in which a site runs a task's own metric, beyond the data that it is given."""
    metric_seconds: int = 30
    """The time for one call of a task's own metric on a site, and for all its resamples offline."""
    interval_seconds: int = 600
    """The time for all resamples of a task's own metric on a site."""

    @classmethod
    def from_environment(cls) -> "Limits":
        """Return the default limits, overridden by variables such as `SHROOM_MAX_UPLOAD_MB`."""
        chosen = {}
        for limit in fields(cls):
            variable = f"SHROOM_MAX_{limit.name.upper()}"
            if value := os.environ.get(variable, "").strip():
                if not value.isdecimal() or int(value) == 0:
                    raise refusal("setting", f"{variable} must be a positive whole number.")
                chosen[limit.name] = int(value)
        return cls(**chosen)

    def check_upload(self, size: int, file: str = "") -> None:
        if size > self.upload_mb * MEGABYTE:
            text = f"Too large: an upload may hold {self.upload_mb} MB. Try a zip of the file."
            raise refusal("too-large", text, file=file)

    def check_rows(self, count: int) -> None:
        if count > self.datapoints:
            raise refusal("too-many-rows", f"More than the limit of {self.datapoints:,} rows.")

    def check_columns(self, count: int) -> None:
        if count > self.columns:
            text = (
                f"It has {count:,} columns, and the limit is {self.columns:,}. Leave out those "
                "that aren't needed, and in a sheet look for a stray cell far to the right."
            )
            raise refusal("too-many-columns", text)

    def check_nesting(self, depth: int) -> None:
        if depth > self.nesting:
            raise refusal("too-deep", f"Nested deeper than the limit of {self.nesting} levels.")
