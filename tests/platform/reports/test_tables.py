"""The tables that pandas groups, on cases small enough to work out by hand."""

import re
import subprocess
import sys
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
import yaml

from shroom_platform.access.scores import ScoredEntry
from shroom_platform.boards.overall import OverallRow
from shroom_platform.common.exhibits import Exhibit
from shroom_platform.common.tables import latex_text, yaml_value
from shroom_platform.competitions.models import Question, QuestionType
from shroom_platform.datasets.boards import boards_of
from shroom_platform.organizing.roster import Approach
from shroom_platform.reports.analyses import progress, teams
from shroom_platform.submissions.models import Submission


def test_only_a_better_score_sets_a_record(competition, monkeypatch):
    sent = [("Owls", None), ("Owls", 0.5), ("Rooks", 0.5), ("Owls", 0.25), ("Terns", 0.75)]
    history = [
        ScoredEntry(n, team, "", datetime(2024, 1, n, tzinfo=UTC), {"accuracy": value})
        for n, (team, value) in enumerate(sent, start=1)
    ]
    monkeypatch.setattr(progress, "score_history", lambda *_: history)
    best, activity = progress.progress(None, boards_of(competition)[0])
    assert best.rows == [
        ["2024-01-02 00:00:00", "Owls", 0.5],
        ["2024-01-05 00:00:00", "Terns", 0.75],
    ]
    assert list(map(tuple, best.chart.series[0].points)) == [(1, 0.5), (4, 0.75), (4, 0.75)]
    assert [row[1:] for row in activity.rows] == [[1, 1], [2, 1], [3, 2], [4, 2], [5, 3]]
    assert activity.as_file("csv").splitlines()[-1] == b"2024-01-05 00:00:00,5,3"


def test_a_team_counts_under_each_of_its_answers():
    given = [(1, 0.75, ["yes", "no"]), (2, 0.5, ["no"]), (None, None, ["no"]), (3, 0.25, [])]
    rows = [OverallRow("", pk, False, [], mean, rank) for pk, (rank, mean, _) in enumerate(given)]
    approaches = {
        pk: Approach([Submission(answers={"rag": answer, "other": "maybe"}) for answer in answers])
        for pk, (_, _, answers) in enumerate(given)
    }
    questions = [
        Question(slug=slug, text=slug, type=QuestionType.YES_NO)
        for slug in ("rag", "other", "unanswered")
    ]
    table = SimpleNamespace(rows=rows, tracks=["en", "fi"], rule=SimpleNamespace(heading="Mean"))
    exhibit = teams.by_approach(table, approaches, questions)
    assert exhibit.as_data().as_csv().splitlines()[1:] == [
        "rag,yes,1,1,0.75,0.75",
        "rag,no,3,2,0.75,0.625",
        "rag,(no answer),1,1,0.25,0.25",
        "other,yes,0,0,,",
        "other,no,0,0,,",
        "other,(another answer),3,2,0.75,0.625",
        "other,(no answer),1,1,0.25,0.25",
    ]
    assert exhibit.best == {(0, 4), (1, 4), (5, 4)}


def test_a_name_that_is_a_dash_is_not_taken_for_a_missing_number():
    assert Exhibit("", "", "", ["Team"], [["–"]]).as_data().rows == [["–"]]


def test_starting_the_site_and_its_workers_imports_no_pandas():
    code = (
        "import sys, django; django.setup();"
        "import shroom_platform.cli, shroom_platform.web.urls, shroom_platform.reports.tasks;"
        "sys.exit('pandas' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("name", "for_pdflatex"),
    [
        ("Nguyễn", r"Nguy\~{\^{e}}n"),
        ("Việt", r"Vi\d{\^{e}}t"),
        ("菌 é\x7f", r"{\tiny[U+83CC]} é"),
    ],
)
def test_latex_needs_no_preamble_for_a_name_and_keeps_it_for_other_engines(name, for_pdflatex):
    either = r"\\ifdefined\\Umathcode (.*?)\\else (.*?)\\fi\{\}"
    assert re.sub(either, r"\2", latex_text(name)) == for_pdflatex
    assert re.sub(either, r"\1", latex_text(name)) == name.strip("\x7f")


def test_yaml_reads_any_title_back():
    title = "".join(map(chr, [*range(0x100), 0x2028, 0xFEFF, 0xFFFE, 0x1F344]))
    assert yaml.safe_load(f"title: {yaml_value(title)}") == {"title": title}
