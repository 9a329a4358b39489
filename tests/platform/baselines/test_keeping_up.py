"""Baselines follow phases and corrections, or their runs say that they haven't."""

import pytest

from shroom_platform.baselines.dispatch import record_worker
from shroom_platform.baselines.models import Baseline, Run
from shroom_platform.baselines.runs import cancel_run, plan_resuming
from shroom_platform.organizing.phases import delete_phase
from tests.examples import changed, datapoints, predictions, without
from tests.platform.baselines.test_baselines import URL, _workers, baselines, work  # noqa: F401
from tests.platform.elements import shown_codes, texts
from tests.platform.helpers import Person, configure, file, load, plan, run_jobs
from tests.platform.web.browsing import visit

pytestmark = pytest.mark.django_db(transaction=True)

TEST = "test.model-aware.json"


def run(person, *names):
    record_worker("cpu", "cpu")  # however long the test has taken so far
    person.post(URL, {"detectors": names})
    work("cpu")


def test_majority_is_fitted_on_val_even_if_val_has_no_phase():
    admin = Person("admin", admin=True)
    files = {
        "trial.model-aware.json": datapoints(None, [5, 5, 0]),
        "val.model-aware.json": datapoints(None, [0, 0, 5]),
        TEST: datapoints(votes_for=[0, 0, 0, 0, 0, 5]),
    }
    delete_phase(load(files, open=True).phases.get(slug="val"), None)
    run(admin, "majority")
    assert baselines(admin)["majority"]["metrics"]["accuracy"] == pytest.approx(5 / 6)


def test_majority_gets_the_papers_figure_after_the_val_phase_is_deleted(shroom_2024):
    admin = Person("admin", admin=True)
    names = ("trial-v1.json", "val.model-agnostic.json", "test.model-agnostic.json")
    competition = load({name: (shroom_2024 / name).read_bytes() for name in names}, open=True)
    delete_phase(competition.phases.get(slug="val"), None)
    run(admin, "majority")
    accuracy = baselines(admin, "model-agnostic")["majority"]["metrics"]["accuracy"]
    assert round(accuracy, 3) == 0.593


def test_a_correction_says_which_baselines_it_takes_off_and_so_does_their_run(cast):
    run(cast.admin, "chrf")
    assert "incomplete" not in visit(cast.admin, URL)
    corrected = {TEST: changed(datapoints(model="org/maker"), 0, hyp="Mended")}
    [warning] = plan(corrected, replace=True).warnings
    assert (warning.code, '"chrf"' in warning.text) == ("baselines-outdated", True)
    load(corrected, replace=True)
    assert "It is missing from test." in visit(cast.admin, URL)
    run(cast.admin, "chrf")
    assert "incomplete" not in visit(cast.admin, URL)
    assert "chrf" in baselines(cast.admin)


def test_a_run_says_that_it_is_missing_from_a_phase_on_a_new_split(cast):
    run(cast.admin, "chrf")
    load({"hard.model-aware.json": without(datapoints(), "labels")})
    configure(phases=[{"slug": "final", "split": "hard"}])
    assert visit(cast.admin, URL).text.count("It is missing from final.") == 1


@pytest.mark.parametrize(("state", "count"), [("done", 2), ("held", 1), ("cancelled", 1)])
def test_an_ensemble_that_went_on_without_a_member_is_made_again_when_that_is_resumed(
    cast, state, count
):
    cast.admin.post(URL, {"detectors": ["chrf", "tng", "ensemble"]})
    member = Run.objects.get(track__slug="model-aware", detectors=["tng"])
    ensembles = member.track.runs.filter(detectors=["ensemble"]).order_by("pk")
    cancel_run(member, cast.admin.user)
    ensembles.update(state=state)
    member.refresh_from_db()
    plan_resuming(member, cast.admin.user).apply()
    first, last = ensembles.first(), ensembles.last()
    assert ensembles.count() == count
    assert (last.fit, set(last.targets.all())) == (first.fit, set(first.targets.all()))
    assert member in last.members.all()
    assert last.state == ("cancelled" if state == "cancelled" else "held")


def test_an_ensemble_includes_a_member_that_was_running_already(cast):
    cast.admin.post(URL, {"detectors": ["tng"]})
    cast.admin.post(URL, {"detectors": ["chrf", "tng", "ensemble"]})
    ensemble = Run.objects.get(track__slug="model-aware", detectors=["ensemble"])
    assert sorted(member.detectors for member in ensemble.members.all()) == [["chrf"], ["tng"]]


def cancelled_run(person):
    """Start and cancel a run on each track, and return the form that resumes the aware one."""
    person.post(URL, {"detectors": ["chrf"]})
    for each in Run.objects.all():
        cancel_run(each, person.user)
    pk = Run.objects.get(track__slug="model-aware").pk
    return next(form for form in visit(person, URL).forms if form.address.endswith(f"/{pk}/"))


def test_resuming_an_old_run_asks_before_it_replaces_a_newer_one(cast):
    resuming = cancelled_run(cast.admin)
    cast.admin.post(URL, {"detectors": ["chrf"]})
    assert "running" in shown_codes(resuming.press(csrfmiddlewaretoken="another tab"))
    work("cpu")
    assert "replaces" in shown_codes(resuming.press())
    assert Run.objects.filter(state="cancelled").count() == 2


def test_resuming_a_run_whose_rows_were_dropped_offers_a_new_one(cast):
    resuming = cancelled_run(cast.admin)
    load({TEST: datapoints(model="org/maker")[:4]}, replace=True)
    asked = resuming.press()
    assert shown_codes(asked) == {"new-run"}
    asked.confirm("Resume")
    work("cpu")
    assert list(baselines(cast.admin)) == ["chrf"]


def test_taking_a_baseline_off_is_asked_shown_on_its_run_and_can_be_undone(cast):
    run(cast.admin, "chrf")
    address = Baseline.objects.first().get_absolute_url()
    asked = visit(cast.admin, address).press("Take off")
    assert (shown_codes(asked), list(baselines(cast.admin))) == ({"leaves"}, ["chrf"])
    assert len(texts(asked.confirm("Take"), "#runs .badge.removed")) == 2
    assert not baselines(cast.admin)
    visit(cast.admin, address).press("Put back")
    assert list(baselines(cast.admin)) == ["chrf"]


def test_an_uploaded_baseline_joins_every_phase_of_its_split_and_is_listed(cast):
    opens = {"split": "test", "opens": "2020-01-01 UTC"}
    configure(phases=[{"slug": "test", **opens}, {"slug": "later", **opens}])
    cast.admin.post(URL + "upload/", {"file": file(predictions(), "a.json"), "system": "Ours"})
    run_jobs()
    rows = [cast.admin.board(phase) for phase in ("test", "later")]
    assert [[row["team"] for row in board] for board in rows] == [["Ours"], ["Ours"]]
    assert texts(visit(cast.admin, URL), "#uploaded a") == ["Ours"]
