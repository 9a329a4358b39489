import csv
import io
import json
import re
import zipfile

import pytest
from django.utils import timezone
from matplotlib.figure import Figure

from shroom_platform.baselines.results import upload_baseline
from shroom_platform.common.charts import Axis, Lines, Series
from shroom_platform.common.compression import NamedFile
from shroom_platform.competitions.models import Competition
from shroom_platform.reports.models import Report
from shroom_platform.reports.paper import figures
from shroom_platform.reports.paper.archive import write_report, write_report_for
from shroom_platform.reports.paper.scope import ReportChoices
from shroom_platform.reports.svg import ticks
from shroom_platform.submissions.checks import UploadChoices
from shroom_platform.submissions.uploads import IncomingUpload
from shroom_platform.teams.membership import ensure_team, join_team
from shroom_scoring import Refused
from tests.examples import answers, encoded, span_guesses
from tests.platform.elements import texts
from tests.platform.helpers import PAGES, Person, configure, load, run_jobs, set_rules, text
from tests.platform.reports.conftest import IDS, add_baseline, run, send, write_reports

REPORTS = f"{PAGES}organize/analysis/"
ODD_NAME = r"=<b>$\frac$ & 100% 菌"


@pytest.fixture
def no_drawing(monkeypatch):
    """Spares a test the seconds that figures take."""
    monkeypatch.setattr(figures, "render", lambda chart: (b"", b""))


def members(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_the_button_gives_one_archive_in_which_names_stay_text(competition, cast):
    join_team(cast.outsider.user, ensure_team(competition, ODD_NAME))
    best = send(cast.outsider, "test", 0.1)
    send(cast.owner, "test", 0.6)
    add_baseline(competition, cast, "_mine", run("test", 0.4), "test")
    for _ in range(2):
        assert cast.admin.post(REPORTS).status_code == 302
    assert texts(cast.admin.get(REPORTS), "[role=status] progress")
    url = f"{PAGES}organize/reports/{Report.objects.get().pk}"
    assert cast.admin.get(url).status_code == 404
    write_reports()
    assert url in text(cast.admin.get(REPORTS))
    for refused in (cast.owner.get(url), cast.owner.get(REPORTS), cast.owner.post(REPORTS)):
        assert refused.status_code == 404

    files = members(b"".join(cast.admin.get(url)))
    stems = {
        folder: {name.split("/")[1].split(".")[0] for name in files if name.startswith(folder)}
        for folder in ("figures/", "tables/", "data/")
    }
    assert stems["figures/"] < stems["tables/"] == stems["data/"]
    for subject in ("results", "pairs-accuracy", "pilot-mt-gold-label", "best-so-far"):
        assert files[f"figures/test_model-aware_{subject}.pdf"].startswith(b"%PDF")
    document, page = files["report.tex"].decode(), files["report.html"].decode()
    assert set(re.findall(r"\{((?:tables|figures)/[^}]+)\}", document)) <= set(files)
    for section in ("Dataset", "Participation", "Results", "Baselines", "Significance"):
        assert rf"\section{{{section}}}" in document
        assert f">{section}</summary>" in page
    assert all(
        link.startswith(("#", "data:")) for link in re.findall(r'(?:src|href)="(.*?)"', page)
    )
    assert page.count("<img") == len(stems["figures/"])

    assert "=&lt;b&gt;$" in page
    assert ODD_NAME not in page
    results = files["tables/test_model-aware_results.tex"].decode()
    assert r"\$\textbackslash{}frac\$ \& 100\%" in results
    assert "[U+83CC]" in results
    accuracy = best.entries[0]["metrics"]["accuracy"]
    assert f"'{ODD_NAME},{accuracy}," in files["data/test_model-aware_results.csv"].decode()


def test_asking_for_writing_and_downloading_a_report_are_logged(competition, cast):
    for _ in range(2):
        cast.admin.post(REPORTS)
    write_reports()
    pk = Report.objects.get().pk
    cast.admin.get(f"{PAGES}organize/reports/{pk}")
    assert write_report_for(competition, None).name == "task-report.zip"
    logged = competition.events.filter(topic="download").order_by("pk")
    assert [(each.who, each.what) for each in logged] == [
        ("admin", "Asked for the report."),
        ("admin", f"Downloaded report {pk}."),
        ("(command line)", "Wrote the report."),
    ]


def test_the_report_of_the_real_2024_runs_has_the_official_scores(
    db, corpus, shroom_2024, no_drawing
):
    name = "test.model-agnostic.json"
    competition = load(
        {f: (shroom_2024 / f).read_bytes() for f in (name, "test.model-aware.json")}, open=True
    )
    expected = {}
    for case in json.loads((corpus / "expected-scores.json").read_text()):
        path = corpus / case["predictions"]
        if case["gold"].endswith(name) and "metrics" in case and "options" not in case:
            person = Person(path.parent.name)
            join_team(person.user, ensure_team(competition, path.parent.name))
            person.scored(path.read_bytes(), path.name)
            expected[path.parent.name] = case["metrics"]["accuracy"]
    files = members(write_report(competition).content)
    rows = list(csv.DictReader(io.StringIO(files["data/test_model-agnostic_results.csv"].decode())))
    assert {row["System"]: float(row["Accuracy"]) for row in rows} == pytest.approx(expected)
    for row in rows:
        assert 0.035 < float(row["Accuracy high"]) - float(row["Accuracy low"]) < 0.05
    assert all(kappa in files["tables/splits.tex"] for kappa in (b"0.3694", b"0.3204"))


def test_a_report_needs_data_but_no_scores_and_no_particular_kind(db):
    with pytest.raises(Refused, match="Import a split first"):
        write_report(Competition.objects.create(slug="new", title="New"))
    competition = load({"en-val.jsonl": answers()})
    files = members(write_report(competition).content)
    assert {name for name in files if name.startswith("data/")} == {
        "data/data.csv",
        "data/splits.csv",
    }
    person = Person("owner")
    join_team(person.user, ensure_team(competition, "Owls"))
    person.scored(span_guesses())
    assert (
        b"Owls,1.0,1.0,1.0" in members(write_report(competition).content)["data/val_en_results.csv"]
    )


def test_a_figure_names_its_axes_and_every_series():
    figure = Figure()
    series = [Series(name, [(0, 1), (1, 0)]) for name in ("_first", "x" * 90 + " (proxy)")]
    figures.draw(figure, Lines(Axis("Recall"), Axis("Precision"), series))
    [axes] = figure.axes
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("Recall", "Precision")
    names = [each.get_text().strip() for each in axes.get_legend().get_texts()]
    assert names == ["_first", "x" * 31 + "… (proxy)"]


@pytest.mark.parametrize(
    ("axis", "values", "expected"),
    [
        (Axis("", (0, 1)), [], [0, 0.2, 0.4, 0.6, 0.8, 1]),
        (Axis(""), [0.737, 0.829], [0.72, 0.74, 0.76, 0.78, 0.8, 0.82, 0.84]),
        (Axis(""), [0.5], [0.44, 0.46, 0.48, 0.5, 0.52, 0.54, 0.56]),
        (Axis("", (0, 2), integers_only=True), [], [0, 1, 2]),
    ],
)
def test_ticks_are_round_and_span_the_data(axis, values, expected):
    assert ticks(axis, values) == expected


@pytest.fixture
def two_languages(db):
    """Owls and Rooks on test in English and Finnish, and a baseline alone on val."""
    files = {f"{lang}-{name}.jsonl": answers(lang) for lang in ("en", "fi") for name in IDS}
    competition = load(files, open=True)
    configure(questions=[{"slug": "rag", "text": "Retrieval?", "type": "yes-no"}])
    admin = Person("admin", admin=True)
    for track in ("en", "fi"):
        gold = span_guesses(track)
        empty = [{"id": row["id"], "hard_labels": []} for row in gold]
        for team, rows, answer in (("Owls", gold, "Yes"), ("Rooks", empty, "no")):
            person = Person(f"{team}-{track}")
            join_team(person.user, ensure_team(competition, team))
            person.scored(rows, phase="test", track=track, answers=json.dumps({"rag": answer}))
    file, choices = NamedFile("run.json", encoded(empty)), UploadChoices("val", "fi")
    upload_baseline(competition, admin.user, IncomingUpload(file, timezone.now(), choices, "none"))
    run_jobs()
    return competition, admin


def test_the_main_exhibits_are_floats_with_labels_and_boards_with_no_team_are_left_out(
    two_languages, no_drawing
):
    files = members(write_report(two_languages[0], ReportChoices(decimals=2)).content)
    document = files["report.tex"].decode()
    main = re.findall(r"\\input\{paper/(.*)\}", document)
    assert main == [
        *("overall", "best-by-track", "scores-by-track", "data"),
        *("participation-by-track", "teams", "approaches"),
    ]
    for name in main:
        assert re.search(rf"\\label\{{(tab|fig):{name}\}}", files[f"paper/{name}.tex"].decode())
    assert "{tab:test_fi_results}" in document
    assert not [name for name in files if "val_" in name]
    overall = files["paper/overall.tex"].decode()
    assert "English & Finnish" in overall
    assert r"1 & Owls & \textbf{1.00} & 2 & \textbf{1.00}" in overall
    assert r"\textbf{1.00 {[}1.00, 1.00]}" in files["tables/test_en_results.tex"].decode()
    assert b"Total,2,2,4" in files["data/participation-by-track.csv"]
    assert b"Retrieval?,yes,1,1,1.0,1.0" in files["data/approaches.csv"]


def test_a_report_can_be_of_one_phase_or_track_and_warns_only_of_what_is_hidden(
    two_languages, no_drawing
):
    competition, _ = two_languages
    of_val = write_report(competition, ReportChoices(phase="val"))
    assert "tables/val_fi_baselines.tex" in members(of_val.content)
    assert of_val.hidden == []
    assert texts(members(of_val.content)["report.html"], ".warning") == []
    set_rules(results="blind")
    finnish = write_report(competition, ReportChoices(phase="test", tracks=["fi"]))
    assert not [name for name in members(finnish.content) if "_en_" in name]
    assert finnish.hidden == ["the scores of test", "figures of the hidden gold of test"]
    with pytest.raises(Refused, match=r'no track "xx" to report on\. There are "en", "fi"'):
        write_report(competition, ReportChoices(tracks=["xx"]))


def test_the_page_shows_how_far_a_report_is_and_then_what_it_reveals(two_languages, monkeypatch):
    _, admin = two_languages
    pages = []

    def look_at_the_page(chart):
        pages.append(text(admin.get(REPORTS)))
        return b"", b""

    monkeypatch.setattr(figures, "render", look_at_the_page)
    admin.post(REPORTS, {"phase": "test", "tracks": ["en"], "decimals": 3})
    write_reports()
    done = [int(re.search(r"tables and figures: (\d+) of \d+", page)[1]) for page in pages]
    assert done[0] < done[-1]
    assert "It holds figures of the hidden gold of test." in text(admin.get(REPORTS))
