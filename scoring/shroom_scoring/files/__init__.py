"""The one reader for datasets and predictions. The content decides the format, not the name."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from shroom_scoring.files.archives import Member, unpack
from shroom_scoring.files.budget import Budget, OverBudget
from shroom_scoring.files.delimited import read_delimited
from shroom_scoring.files.encoding import decode
from shroom_scoring.files.grids import read_grid
from shroom_scoring.files.json_tables import looks_like_json, read_json, read_well_formed
from shroom_scoring.files.parquet import looks_like_parquet, read_parquet
from shroom_scoring.files.table import Table
from shroom_scoring.files.workbooks import read_sheets
from shroom_scoring.limits import Limits
from shroom_scoring.problems import Findings, Refused, refusal

_DATA_NAME = re.compile(r"\.(jsonl?|ndjson|csv|tsv|xlsx?|parquet|gz)$|aware|agnostic", re.I)
_PREAMBLE = re.compile(r"(?:\s*+(?:```|//).*+\n)++")


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise refusal("unreadable", f"{error.strerror}.", file=str(path)) from None


def read_tables(
    data: bytes, name: str, expected: Collection[str], limits: Limits, findings: Findings
) -> list[Table]:
    """Read every table in a file, and record what can't be read in `findings`.

    A file with no table at all is a fault. `expected` holds field names as `plain_name` gives them,
    and helps to find the header row.
    """
    budget = Budget(limits)
    members: list[Member] = []
    with _reporting(name, findings, required=True):
        members = unpack(data, name, budget)
        if not members:
            raise refusal("empty", "The archive holds no data file.")
    tables = []
    for member in members:
        required = len(members) == 1 or bool(_DATA_NAME.search(member.name.rpartition("/")[2]))
        with _reporting(member.name, findings, required=required):
            for table in _read_member(member, expected, budget, findings.about(member.name)):
                if table.faults and not required:
                    raise Refused(*table.faults)
                findings.fault.extend(replace(fault, file=table.name) for fault in table.faults)
                tables.append(table)
        if budget.is_spent:
            return []
    if not tables and not findings.fault.gathered():
        findings.about(name).fault("empty", "No file in it could be read as a table.")
    return tables


@contextmanager
def _reporting(name: str, findings: Findings, *, required: bool) -> Iterator[None]:
    """Record a refusal as faults, or as a warning if the file isn't `required`."""
    try:
        yield
    except Refused as refused:
        if required or isinstance(refused, OverBudget):
            findings.fault.extend(replace(problem, file=name) for problem in refused.problems)
        else:
            findings.about(name).warn("ignored", f"Ignored. {refused.problems[0].description}")


def _read_member(
    member: Member, expected: Collection[str], budget: Budget, findings: Findings
) -> list[Table]:
    if member.is_workbook:
        tables = _read_workbook(member, expected, budget, findings)
    elif looks_like_parquet(member.data):
        tables = [read_parquet(member.data, member.name, budget)]
    elif table := read_well_formed(member.data, member.name, expected, budget):
        tables = [table]
    else:
        text = decode(member.data, findings)
        budget.check_lines(text)
        text = strip_fence_and_comments(text)
        read = read_json if looks_like_json(text) else read_delimited
        tables = [read(text, member.name, expected, budget)]
    tables = [replace(table, limits=budget.limits) for table in tables]
    for table in tables:
        budget.spend_table(table)
    if tables := [table for table in tables if table.rows]:
        return tables
    raise refusal("empty", "The file has no rows.")


def strip_fence_and_comments(text: str) -> str:
    """Remove a Markdown code fence and leading `//` comments, keeping the line numbers."""
    if not (preamble := _PREAMBLE.match(text)):
        return text
    return "\n" * preamble[0].count("\n") + text[preamble.end() :].rstrip().removesuffix("```")


def _read_workbook(
    member: Member, expected: Collection[str], budget: Budget, findings: Findings
) -> list[Table]:
    sheets = read_sheets(member.data, budget)
    tables = []
    for title, lines in sheets.items():
        name = member.name if len(sheets) == 1 else f"{member.name}/{title}"
        required = len(sheets) == 1 or bool(_DATA_NAME.search(title))
        with _reporting(name, findings, required=required):
            tables.append(read_grid(lines, name, expected, budget.limits))
    return tables
