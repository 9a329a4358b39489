import json

import pytest

from shroom_platform.teams.membership import ensure_team, join_team
from shroom_scoring import compare
from tests.examples import (
    NO,
    WORD_PROBS,
    YES,
    P,
    answers,
    predictions,
    span_guesses,
    summaries,
)
from tests.platform.elements import texts
from tests.platform.helpers import Person, load, run_jobs, text
from tests.platform.reports.conftest import (
    IDS,
    SIZE,
    VOTES,
    add_baseline,
    board,
    run,
    send,
    split,
    table,
)


def test_the_page_and_the_command_compare_alike(cast, tmp_path):
    ours, theirs = send(cast.owner, "test", 0.2), send(cast.rival, "test", 2, seed=1)
    files = {"gold": split("test"), "a": run("test", 0.2), "b": run("test", 2, 1)}
    for name, content in files.items():
        (tmp_path / name).write_text(json.dumps(content))
    offline = compare([tmp_path / "a", tmp_path / "b"], tmp_path / "gold")

    url = f"{board('test', 'compare')}?a={ours.score}&b={theirs.score}"
    rows = table(cast.anonymous.get(f"{url}&csv=difference"))
    for row, pair in zip(rows, offline.pairs, strict=True):
        found = [float(row[f"A less B{end}"]) for end in ("", " low", " high")]
        assert found == pytest.approx([pair["difference"], *pair["interval"]], abs=1e-6)
        assert float(row["p"]) == pytest.approx(pair["p_value"], rel=1e-4)
        assert row["At 5%"] == "Owls is better"
    assert f"They label {len(offline.items)} of {SIZE}" in text(cast.admin.get(url))


def test_differing_items_need_the_gold_and_both_systems_predictions(competition, cast):
    sent = {
        (phase, name): send(person, phase, noise)
        for phase in IDS
        for name, person, noise in (
            ("own", cast.owner, 0.1),
            ("older", cast.owner, 0.9),
            ("rival", cast.rival, 0.5),
        )
    }

    def shows_items(person, phase, other):
        query = f"?a={sent[phase, 'own'].score}&b={sent[phase, other].score}"
        response = person.get(board(phase, "compare") + query)
        assert response.status_code == 200
        return f"{phase} output" in text(response)

    assert shows_items(cast.owner, "val", "older")
    assert shows_items(cast.admin, "test", "rival")
    assert not shows_items(cast.owner, "test", "older")
    assert not shows_items(cast.owner, "val", "rival")
    assert not shows_items(cast.anonymous, "val", "rival")
    for score in (sent["val", "older"].score, sent["test", "own"].score, "x", "9" * 30):
        assert cast.rival.get(f"{board('val', 'compare')}?a={score}").status_code == 404


@pytest.mark.parametrize("results", ["own", "blind"])
def test_hidden_scores_stay_hidden_on_every_page_of_analysis(competition, cast, results):
    ours, _, theirs = (
        send(p, "val", n) for p, n in ((cast.owner, 0.1), (cast.owner, 0.3), (cast.rival, 0.5))
    )
    baseline = add_baseline(competition, cast, "Oracle-ish", run("val", 0.2))
    competition.phases.update(results=results)
    for view in ("compare", "pairs", "pilot"):
        assert "Oracle-ish" in text(cast.admin.get(board("val", view)))
        page = text(cast.owner.get(board("val", view)))
        assert "Rooks" not in page
        assert "Oracle-ish" not in page
    assert cast.owner.get(f"{board('val', 'compare')}?b={theirs.score}").status_code == 404
    assert cast.owner.get(f"{board('val', 'pairs')}?csv=pairs-accuracy").status_code == 404
    assert cast.owner.get(f"/submissions/{baseline.submission_id}/analysis/").status_code == 404
    expected = 200 if results == "own" else 404
    assert cast.owner.get(f"{board('val', 'compare')}?csv=difference").status_code == expected
    assert cast.owner.get(f"{ours.page}?csv=slices").status_code == expected


def test_all_pairs_are_corrected_together(cast):
    for person, noise in ((cast.owner, 0.05), (cast.rival, 0.4), (cast.third, 2)):
        send(person, "test", noise)
    rows = table(cast.anonymous.get(f"{board('test', 'pairs')}?csv=pairs-accuracy"))
    assert [(row["A"], row["B"]) for row in rows] == [
        ("Owls", "Rooks"),
        ("Owls", "Terns"),
        ("Rooks", "Terns"),
    ]
    smallest = min(rows, key=lambda row: float(row["p"]))
    assert float(smallest["Holm's p"]) == pytest.approx(3 * float(smallest["p"]))
    real = sum(float(row["Holm's p"]) < 0.05 for row in rows)
    assert text(cast.anonymous.get(board("test", "pairs"))).count('number real"') == real > 0
    assert cast.anonymous.get(f"{board('test', 'pairs')}?metric=iou").status_code == 404


def test_a_submissions_analysis_is_for_its_team_where_the_gold_is_public(cast):
    public, hidden = send(cast.owner, "val", 0.4), send(cast.owner, "test", 0.4)
    wrong = sum((row[P] > 0.5) != (n > 2) for row, n in zip(run("val", 0.4), VOTES, strict=True))
    assert f"Datapoints with a wrong label: {wrong}." in text(cast.owner.get(public.page))
    slices = table(cast.owner.get(f"{public.page}?csv=slices"))
    assert float(slices[0]["Accuracy"]) == public.entries[0]["metrics"]["accuracy"]
    assert {"By": "Checkpoint", "Slice": "org/maker"}.items() <= slices[9].items()
    yes, no = table(cast.owner.get(f"{public.page}?csv=confusion"))
    assert int(yes["Not flagged"]) + int(no["Flagged"]) == wrong

    assert "test output" in text(cast.admin.get(hidden.page))
    withheld = text(cast.owner.get(hidden.page))
    assert cast.owner.get(hidden.page).context["obstacle"] == "gold-hidden"
    assert "test output" not in withheld
    for name in ("slices", "confusion", "roc", "precision-recall", "calibration"):
        assert table(cast.admin.get(f"{hidden.page}?csv={name}"))
        assert cast.owner.get(f"{hidden.page}?csv={name}").status_code == 404
    assert cast.rival.get(public.page).status_code == 404
    assert cast.anonymous.get(public.page).status_code == 302


def test_a_model_agnostic_track_is_not_sliced_by_checkpoint(cast):
    load({"val.model-agnostic.json": split("val")})
    page = text(cast.owner.get(send(cast.owner, "val", 0.4, track="model-agnostic").page))
    assert "Scores by slice" in page
    assert "org/maker" not in page


def test_insights_are_for_organizers_and_find_what_every_system_gets_wrong(cast):
    for person, also_wrong in ((cast.owner, 5), (cast.rival, 6)):
        shares = [abs((n in (3, also_wrong)) - votes / 5) for n, votes in enumerate(VOTES)]
        person.scored(predictions(IDS["test"], shares), phase="test")
    url = board("test", "insights")
    hardest = table(cast.admin.get(f"{url}?csv=hardest"))
    shares = {row["Key"]: float(row["Share of wrong labels"]) for row in hardest}
    assert (shares, hardest[0]["Key"]) == ({"103": 1, "105": 0.5, "106": 0.5}, "103")
    assert [row["Key"] for row in table(cast.admin.get(f"{url}?csv=contradicted"))] == ["103"]
    assert [row["Teams"] for row in table(cast.admin.get(f"{url}?csv=activity"))] == ["1", "2"]
    assert [row["Team"] for row in table(cast.admin.get(f"{url}?csv=best-so-far"))] == ["Owls"]
    unanimous = table(cast.admin.get(f"{url}?csv=agreement"))[0]["Unanimous"]
    assert float(unanimous) == sum(votes in (0, 5) for votes in VOTES) / SIZE
    assert cast.owner.get(board("val", "insights")).status_code == 404


def test_tracks_are_compared_on_shared_texts_or_said_to_share_none(cast):
    shared = [row | {"id": 500 + n} for n, row in enumerate(split("test")[19::-1])]
    strangers = [row | {"hyp": f"other {n}"} for n, row in enumerate(split("val"))]
    load({"test.model-agnostic.json": shared, "val.model-agnostic.json": strangers})
    send(cast.owner, "test", 0)
    send(cast.rival, "test", 0)
    always_no = [{"id": row["id"], "label": NO} for row in shared]
    cast.owner.scored(always_no, phase="test", track="model-agnostic")

    [accuracy, _] = table(cast.admin.get(f"{board('test', 'insights')}?csv=tracks-model-agnostic"))
    clean = sum(votes < 3 for votes in VOTES[:20]) / 20
    assert (accuracy["System"], accuracy["model-aware"]) == ("Owls", "1.0")
    assert float(accuracy["model-agnostic"]) == clean
    assert float(accuracy["p"]) == pytest.approx(2 * 0.5 ** (20 - 20 * clean))
    page = text(cast.admin.get(board("val", "insights")))
    assert "model-aware shares no datapoints with model-agnostic" in page


def test_the_pilot_study_cuts_raw_scores_and_says_what_is_not_annotated(competition, cast):
    # Its probabilities hide the gap between the classes from ten cut-offs. Its raw scores don't.
    rows = [
        {"id": n, P: 1.0 if votes == 5 else votes / 1000, "score": -votes}
        for n, votes in enumerate(VOTES)
    ]
    add_baseline(competition, cast, "raw", rows[::-1])
    add_baseline(competition, cast, "plain", [{"id": row["id"], P: row[P]} for row in rows])
    url = f"{board('val', 'pilot')}?csv=pilot"

    def cells():
        return {(r["Labels"], r["Outputs"], r["Method"]): r for r in table(cast.owner.get(url))}

    found = cells()
    assert found["Gold label", "All outputs", "raw"]["Mean"] == "1.0"
    assert float(found["Gold label", "All outputs", "plain (probabilities)"]["Mean"]) < 0.9
    assert found["Gold label", "Fluent outputs", "Datapoints"]["MT"] == "not annotated"
    assert found["Against the source", "All outputs", "Datapoints"]["MT"] == "not annotated"

    flags = [{"label_src": YES if votes else NO, "fluent": 1} for votes in VOTES]
    load({"val.model-aware.json": [r | f for r, f in zip(split("val"), flags, strict=True)]})
    run_jobs()
    found = cells()
    assert found["Against the source", "Fluent outputs", "raw"]["Mean"] == "1.0"
    assert found["Against the target", "All outputs", "Datapoints"]["MT"] == "not annotated"

    add_baseline(competition, cast, "raw", run("test", 0.2), "test")
    assert table(cast.admin.get(f"{board('test', 'pilot')}?csv=pilot"))
    assert cast.owner.get(f"{board('test', 'pilot')}?csv=pilot").status_code == 404


@pytest.mark.parametrize(
    ("name", "track", "rows", "runs"),
    [
        (
            "val.news.json",
            "news",
            summaries(),
            [WORD_PROBS, [WORD_PROBS[0], {"id": "b", "word_probs": [0.9, 0.1]}]],
        ),
        ("en-val.jsonl", "en", answers(), [span_guesses(), span_guesses(hard_labels=[[0, 5]])]),
    ],
)
def test_every_kind_has_every_page(db, name, track, rows, runs):
    competition, admin = load({name: rows}), Person("admin", admin=True)
    for team, content in zip(("Owls", "Rooks"), runs, strict=True):
        person = Person(team)
        join_team(person.user, ensure_team(competition, team))
        sent = person.scored(content)
    page = text(person.get(f"/submissions/{sent['id']}/analysis/"))
    assert "Datapoints with a wrong label: 1." in page
    assert page.count('<svg class="chart"') == 3
    assert (
        "They label 1 of 2 datapoints"
        in texts(admin.get(board("val", "compare", track)), "main")[0]
    )
    assert "Rooks" in text(admin.get(board("val", "pairs", track)))
    assert table(admin.get(board("val", "insights", track) + "?csv=hardest"))
    assert admin.get(board("val", "pilot", track)).status_code == 404


def test_pages_with_nothing_to_show_say_what_to_do(cast):
    for view, advice in (
        ("compare", "Fewer than two systems"),
        ("pairs", "Fewer than two systems"),
        ("pilot", "Run some baselines"),
        ("insights", "once teams upload"),
    ):
        assert advice in text(cast.admin.get(board("test", view)))
