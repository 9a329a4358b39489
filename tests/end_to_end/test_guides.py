"""Each guide, followed from top to bottom on a real site."""

import pytest

from tests.end_to_end import guides
from tests.harness.services import Missing, program


@pytest.fixture(scope="module", autouse=True)
def programs():
    try:
        program("curl"), program("git")
    except Missing as missing:
        pytest.skip(str(missing))


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with guides.served_demo(tmp_path_factory.mktemp("demo"), competitions=1) as demo:
        yield demo


@pytest.mark.parametrize("follow", [guides.take_part, guides.run_a_task, guides.develop])
def test_a_guide_can_be_followed_on_the_demo(follow, demo, page):
    follow(demo, page, on_picture=print)
    assert "Traceback" not in demo.site.log


def test_an_admin_gets_from_an_empty_folder_to_a_restored_backup(tmp_path, page):
    guides.run_a_site(tmp_path, page, on_picture=print)
