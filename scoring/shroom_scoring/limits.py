"""Limits on the size of input files."""

import os
from dataclasses import dataclass, fields

from shroom_scoring.problems import refusal

MEGABYTE = 1024 * 1024


@dataclass(frozen=True, kw_only=True)
class Limits:
    upload_mb: int = 50
    unpacked_mb: int = 200
    members: int = 1_000
    nesting: int = 32
    datapoints: int = 1_000_000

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

    def check_nesting(self, depth: int) -> None:
        if depth > self.nesting:
            raise refusal("too-deep", f"Nested deeper than the limit of {self.nesting} levels.")
