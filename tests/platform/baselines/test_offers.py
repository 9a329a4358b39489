"""What the Baselines page offers for a task, and what its one button then runs."""

import pytest

from shroom_platform.baselines.models import Run, Worker
from shroom_scoring.tasks import optional_task
from shroom_worker.detectors.base import Family
from shroom_worker.detectors.registry import all_detectors
from tests.answer_examples import CLASSES, RATINGS, classed, rated
from tests.platform.baselines.test_baselines import URL, _workers, work  # noqa: F401
from tests.platform.elements import texts
from tests.platform.helpers import Person, load
from tests.platform.web.browsing import visit

pytestmark = pytest.mark.django_db(transaction=True)


def offered(person):
    return texts(person.get(URL), ".detectors code")


def test_every_built_in_baseline_has_a_title_and_a_family():
    detectors = all_detectors().values()
    assert [d.name for d in detectors if not d.title or d.family is Family.PLUG_IN] == []
    assert len({d.title for d in detectors}) == len(detectors) > 20


def test_the_recommended_come_first_and_each_baseline_comes_once(cast):
    names = offered(cast.admin)
    assert names[:5] == ["chrf", "majority", "random", "nli", "nli-probe"]
    assert len(names) == len(set(names))
    assert {"mc-dsim", "ensemble"} <= set(names)
    assert texts(cast.admin.get(URL), "[name=per_task]")


@pytest.mark.parametrize(("task", "rows"), [(CLASSES, classed), (RATINGS, rated)])
def test_a_task_with_no_checkpoint_and_no_val_gets_what_runs_from_one_button(task, rows):
    admin = Person("admin", admin=True)
    load({"test.json": rows()}, task=optional_task(task))
    Worker.objects.filter(queue="gpu").delete()
    assert "nli" in offered(admin)
    assert not texts(admin.get(URL), "[name=per_task]")
    left_out = " ".join(texts(admin.get(URL), "#left-out li"))
    for name in ("mc-dsim", "bart-gbp", "majority", "nli-probe"):
        assert name not in offered(admin)
        assert name in left_out
    visit(admin, URL).press("Run on")
    work("cpu")
    runs = Run.objects.order_by("pk").values_list("detectors", "state")
    assert list(runs) == [(["chrf"], "done"), (["random"], "done")]


def test_a_task_with_only_outputs_is_offered_nothing_that_compares():
    task = CLASSES | {"fields": {"id": "id", "output": "response"}}
    load({"test.json": classed()}, task=optional_task(task))
    assert offered(Person("admin", admin=True)) == ["random"]
