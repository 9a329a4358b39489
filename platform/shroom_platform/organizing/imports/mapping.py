"""Importing a file that no task fits, with a task that its organizer makes from its columns."""

import json

from django.conf import settings

from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.models import StagedImport
from shroom_platform.organizing.imports.planning import Import
from shroom_platform.organizing.imports.staging import file_of
from shroom_scoring import Refused
from shroom_scoring.datasets.loading import dataset_tables
from shroom_scoring.mapping.columns import Column, columns_of
from shroom_scoring.mapping.leaks import participants_row
from shroom_scoring.problems import Findings, refusal

MOST_COLUMNS = 60
"""The most columns that a page offers. Each needs several of a request's 1,000 fields."""


def first_datapoint(importing: Import) -> str:
    """Return the first datapoint as JSON, as participants download it while its gold is hidden."""
    dataset = importing.splits[0].dataset
    return json.dumps(participants_row(dataset, dataset.items[0]), indent=2, ensure_ascii=False)


def needs_mapping(refused: Refused, slug: str) -> bool:
    """Whether an import was refused as unknown, into a competition whose task is still open."""
    is_unknown = any(problem.code == "not-a-dataset" for problem in refused.problems)
    return is_unknown and not Competition.objects.filter(slug=slug, tracks__isnull=False).exists()


def columns_in(staged: StagedImport) -> list[Column]:
    """Return the columns of the staged file, or refuse if it has no table to take them from."""
    file, findings = file_of(staged), Findings()
    tables = dataset_tables(file.content, file.name, settings.LIMITS, findings)
    if not tables:
        findings.refuse_if_faulty()
    columns = columns_of(tables)
    if len(columns) > MOST_COLUMNS:
        text = f"It has over {MOST_COLUMNS} columns. Remove some, or write a task file for it."
        raise refusal("too-many-columns", text, file=file.name)
    return columns
