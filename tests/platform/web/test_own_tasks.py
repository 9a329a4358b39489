"""Competitions on tasks that organizers define, from import to board and download."""

import html
import json
import tomllib

import pytest

from shroom_platform.common.compression import NamedFile
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.models import Split
from shroom_platform.organizing.competition_file import apply_file, export_file
from shroom_scoring import Refused
from shroom_scoring.tasks import builtin_task
from tests.examples import without
from tests.platform.helpers import API, PAGES, Person, configure, load, set_rules, text
from tests.platform.web.test_kinds import member
from tests.scoring.forms import lines
from tests.task_examples import (
    FACTUAL,
    REVIEW_SCORES,
    REVIEWS,
    SOURCES,
    captions,
    responses,
    review_guesses,
    reviews,
)


@pytest.fixture
def competition():
    configure(title="Reviews", task=REVIEWS)
    return load({"val.json": reviews("v"), "test.json": reviews()}, open=True)


def named(paths):
    return {path.name: path.read_bytes() for path in paths}


def test_each_criterion_has_a_ranking_whichever_entry_counts(competition):
    set_rules(counts="last")
    [entry] = member(competition, "fluent").scored(review_guesses())["entries"]
    assert entry["metrics"] == pytest.approx(REVIEW_SCORES)
    assert list(entry["intervals"]) == list(REVIEW_SCORES)
    member(competition, "factual").scored(review_guesses(FACTUAL, FACTUAL))

    def teams(query=""):
        board = Person().json(f"{API}leaderboards/test/main{query}")
        return [row["team"] for row in board["rows"]]

    assert teams() == teams("?metric=factual_macro_f1") == ["factual", "fluent"]
    assert teams("?metric=fluency_macro_f1") == ["fluent", "factual"]
    assert "Fluency Macro-F1" in text(Person().get(PAGES + "leaderboards/test/main/"))


def test_participants_get_the_tasks_columns_and_nothing_else(competition):
    owner = member(competition)
    assert owner.json(API + "data/val/main") == without(reviews("v"), "remark")
    hidden = without(reviews(), "remark", "wrong", "reads_well")
    response = owner.get(API + "data/test/main?format=jsonl")
    assert "test.main.jsonl" in response["Content-Disposition"]
    assert list(map(json.loads, text(response).splitlines())) == hidden
    assert owner.get(API + "data/test/main?format=xml").status_code == 422

    for query in ("", "1/", "?fluency=yes", "?label=yes"):
        page = text(owner.get(f"{PAGES}data/test/main/{query}"))
        assert "Answer number 0" in page
        assert not any(secret in page for secret in ("SECRET", "Fluency:", "Factual:", "yes (2)"))
    assert "0 of 6" in text(owner.get(PAGES + "data/test/main/?q=SECRET"))


def test_a_column_is_public_only_while_the_task_lists_it(competition):
    owner = member(competition)
    configure(task=REVIEWS | {"public": ["Remark"]})
    first = owner.json(API + "data/test/main")[0]
    assert first.keys() & {"Remark", "topic"} == {"Remark"}


def test_the_pages_show_each_criterion_and_an_example_that_can_be_uploaded(competition):
    owner = member(competition)
    owner.scored(review_guesses(prefix="v"))
    page = text(owner.get(PAGES + "data/val/main/3/"))
    assert all(part in page for part in ("Factual: no", "Fluency: yes", "rivers", "Question 2?"))
    assert "2 of 6" in text(owner.get(PAGES + "data/val/main/?fluency=yes"))

    overview = html.unescape(text(owner.get(PAGES)))
    sample = json.loads(overview.split('class="sample"><code>')[1].splitlines()[0])
    assert sample.keys() == review_guesses()[0].keys()
    assert owner.scored([sample | {"key": f"r{n}"} for n in range(6)])["warnings"] == []


def test_the_competition_file_and_the_api_carry_the_task(competition):
    exported = export_file(competition)
    assert tomllib.loads(exported)["task"] == Person().json(API.rstrip("/"))["task"] == REVIEWS
    assert apply_file(NamedFile("task.toml", exported.encode()), None).changes == []
    assert (
        configure("cap", title="CAP", task="shroom-cap").competition.kind.schema.id_columns[0]
        == "index"
    )


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"task": REVIEWS | {"criteria": REVIEWS["criteria"][::-1]}}, "order of its criteria"),
        ({"task": REVIEWS | {"fields": {"output": "answer"}}}, "can't lose checkpoint, question"),
        ({"task": "mu-shroom"}, "its kind can't change"),
        ({"task": REVIEWS | {"metrics": ["f2"]}}, r'\[task\] metrics: "f2"'),
        ({"ranked_by": ["macro_f1"]}, 'not one of "factual_macro_f1"'),
    ],
)
def test_a_task_must_keep_fitting_its_data(competition, settings, words):
    with pytest.raises(Refused, match=words):
        configure(**settings)
    assert Competition.objects.get().task.as_dict() == REVIEWS


def test_classes_are_named_on_the_page_and_kept_in_the_download():
    load({"shroom-vision.test.en.labeled.jsonl": lines(captions())}, open=True)
    admin = Person("admin", admin=True)
    page = text(admin.get(PAGES + "data/test/en/1/"))
    assert 'Two</span><sup class="badge">miscounting</sup>' in page
    assert 'title="0.750 OCR, miscounting"' in page
    labels = admin.json(API + "data/test/en")[0]["labels"]
    assert [each["label"] for each in labels] == ["miscounting", "OCR"]


def test_ragtruths_two_files_import_together():
    files = {"response.jsonl": lines(responses()), "source_info.jsonl": lines(SOURCES)}
    owner = member(load(files, open=True))
    assert sorted(map(str, Split.objects.all())) == ["test.main", "train.main"]
    assert owner.json(API + "data/test/main")[2]["source_info"] == "A farm."
    [entry] = owner.scored(responses()[:3], phase="test")["entries"]
    assert entry["metrics"]["char_f1"] == 1


def test_the_official_scorers_figures_hold_on_the_site(corpus):
    folder = corpus / "shroom-cap-2025"
    english, spanish = (sorted(folder.glob(f"{track}_*.jsonl")) for track in ("en", "es"))
    for path in (*english, *reversed(spanish)):  # inputs first, and then labels first
        cap = load(named([path]), "shroom-cap")
    assert cap.task == builtin_task("shroom-cap")
    assert sorted(map(str, Split.objects.all())) == ["test.en", "test.es", "val.en", "val.es"]
    load(named(english[:1]), "shroom-cap", open=True)
    visions = load(named(corpus.glob("visions-form/*.labeled.jsonl")), "shroom-visions", open=True)
    people = {each.slug: member(each, each.slug) for each in (cap, visions)}

    for case in json.loads((corpus / "expected-tasks.json").read_text()):
        path = corpus / case["predictions"]
        scored = people[case["task"]].scored(path.read_bytes(), path.name, case["task"])
        assert scored["entries"][0]["metrics"] == pytest.approx(case["metrics"], abs=1e-9)
        assert scored["warnings"] == []


@pytest.mark.parametrize("part", ["data", "label"])
def test_the_hindi_test_set_is_refused_for_its_repeated_ids(corpus, part):
    with pytest.raises(Refused, match=r"Repeated ids \(79\)"):
        load(named([corpus / f"shroom-cap-2025/hi_test_{part}.jsonl"]))
