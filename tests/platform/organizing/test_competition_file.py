import tomllib

import pytest

from shroom_platform.common.compression import NamedFile
from shroom_platform.competitions.models import Competition
from shroom_platform.organizing.competition_file import apply_file, export_file
from shroom_platform.organizing.dashboard import checklist
from shroom_scoring import Refused
from tests.examples import answers, codes, predictions
from tests.platform.helpers import PAGES, Person, configure, file, load, set_rules, text
from tests.platform.web.browsing import visit

WHOLE = '''\
slug = "cup"
title = "Café cup"
kind = "binary"
launched = true
registration = "approved"
team_size = 4
ranked_by = [
    "spearman",
]
description = """
Two
lines"""
terms = "Be fair."
organizers = [
    "ada",
]

[[phases]]
slug = "evaluation"
split = "test"
opens = "2024-01-10 09:30 Europe/Helsinki"
closes = "2024-01-31 23:59 AoE"
results = "blind"
public_share = 0.3
counts = "last"
daily_quota = 2
total_quota = 10
decimals = false
overall = "mean-rank"
skipped = "last"

[[pages]]
slug = "faq"
title = "FAQ"
text = "Ask."

[[announcements]]
title = "Welcome"
text = "Hello."

[[questions]]
slug = "data"
text = "Which data?"
type = "multiple-choice"
choices = [
    "Wikipedia",
    "The web",
]
'''


def apply(content, **options):
    content = content if isinstance(content, bytes) else content.encode()
    return apply_file(NamedFile("cup.toml", content), None, **options)


@pytest.mark.parametrize(
    "saved",
    [
        WHOLE,
        WHOLE.replace("\n", "\r\n").encode("utf-8-sig"),
        WHOLE.encode("utf-16"),
        WHOLE.encode("cp1252"),
    ],
)
def test_a_file_is_exported_as_it_was_applied_and_applying_it_again_changes_nothing(saved):
    Person("ada")
    applied = apply(saved)
    assert export_file(applied.competition) == WHOLE
    assert apply(WHOLE).changes == []


def test_a_file_with_faults_names_them_all_and_changes_nothing(competition):
    before = export_file(competition)
    phases = [
        {"slug": "a", "closes": "2024-01-31 23:59", "results": "secret", "quota": 3},
        {"slug": "b", "total_quota": True},
    ]
    with pytest.raises(Refused) as refused:
        configure(title="New", organizers=["nobody"], phases=phases)
    for words in (
        "needs a zone",
        "secret is not",
        '"quota" is not one of',
        "not a number",
        "nobody",
    ):
        assert words in str(refused.value)
    assert export_file(Competition.objects.get()) == before


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("slug = ", "isn't valid TOML"),
        ('title = "T"', "slug: This field is required"),
        ('slug = "a"\ntitle = "T"\n[phases]\nslug = "x"', r"under its own \[\[phases"),
        ('slug = "a"\ntitle = "T"\nranked_by = ["iou"]', '"iou" is not one of'),
    ],
)
def test_a_bad_file_says_why(content, words):
    with pytest.raises(Refused, match=words):
        apply(content)
    assert not Competition.objects.exists()


def test_phases_that_the_file_leaves_out_are_closed_and_keep_their_boards(cast):
    cast.owner.scored(predictions())
    configure(phases=[{"slug": "later", "split": "test", "opens": "2999-01-01 UTC"}])
    applied = configure(phases=[])
    states = {phase.slug: phase.state for phase in applied.competition.phases.all()}
    assert states == {"val": "closed", "test": "closed", "later": "draft"}
    assert [row["team"] for row in cast.anonymous.board()] == ["Owls"]


def test_leaving_out_results_never_unblinds_a_phase(competition):
    set_rules(results="blind", total_quota=3)
    [_, phase] = tomllib.loads(export_file(set_rules(total_quota=4).competition))["phases"]
    assert (phase["results"], phase.get("total_quota")) == ("blind", 4)


def test_open_ended_rules_on_hidden_gold_get_a_warning(competition):
    assert codes(set_rules().warnings) == ["probing"]
    assert set_rules(daily_quota=5, decimals=4).warnings == ()


def test_the_first_split_settles_the_kind_of_a_competition_made_before_it():
    configure("cup", title="Cup")
    assert load({"mushroom.en-val.jsonl": answers()}, "cup").task.kind_name == "spans"
    with pytest.raises(Refused, match="kind can't change"):
        configure("cup", kind="binary")


def test_a_kit_waits_for_its_release_time(cast, competition, tmp_path, clock):
    (tmp_path / "kit.zip").write_bytes(b"the kit")
    apply(
        'slug = "task"\n[[files]]\npath = "kit.zip"\nreleased = "2020-01-02 00:00 AoE"',
        folder=tmp_path,
    )
    assert apply(export_file(competition)).changes == []
    url = f"{PAGES}files/{competition.attachments.get().pk}"
    clock("2020-01-02T11:59:59Z")
    assert [person.get(url).status_code for person in (cast.owner, cast.admin)] == [404, 200]
    clock("2020-01-02T12:00:00Z")
    assert text(cast.owner.get(url)) == "the kit"


def test_an_organizer_can_apply_a_file_to_their_own_competition_only(organizer):
    other = configure("other", title="Other").competition
    url, content = PAGES + "organize/settings/", 'slug = "{}"\ntitle = "Mine"'
    page = organizer.act(url, "apply", file=file(content.format("other"), "a.toml"))
    assert 'Its slug must be "task"' in page
    own = file(content.format("task"), "a.toml")
    visit(organizer, url).press("Apply the file", file=own).confirm("Apply the file")
    titles = dict(Competition.objects.values_list("slug", "title"))
    assert titles == {"task": "Mine", other.slug: "Other"}


def test_an_organizer_can_import_into_their_own_competition_only(organizer):
    configure("other", title="Other")
    for slug, status in (("other", 422), ("brand-new", 422), ("task", 200)):
        fields = {
            "competition": slug,
            "file": file([{"src": "a", "hyp": "b"}], "x.model-aware.json"),
        }
        assert organizer.post("/import/", fields).status_code == status


def test_a_competition_that_is_not_launched_is_known_to_its_organizers_alone(cast, organizer):
    configure(launched=False)
    for person, listed in ((cast.owner, 0), (cast.anonymous, 0), (organizer, 1)):
        assert len(person.json("/api/v1/competitions")["competitions"]) == listed
        assert person.get(PAGES).status_code == (200 if listed else 404)


def test_the_checklist_shows_what_is_missing(competition):
    def missing():
        return [check.title for check in checklist(Competition.objects.get()) if not check.is_done]

    assert missing() == ["A description", "A contact", "Terms", "A baseline"]
    configure(description="D", contact="C", terms="T", launched=False)
    set_rules(results="blind")
    assert missing() == ["A deadline for test", "A baseline", "Launched"]
