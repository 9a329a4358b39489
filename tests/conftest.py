"""What all tests share: their order, the rules for skipping, the corpus and the models."""

import functools
import gc
import os
from pathlib import Path

import pytest
from django.db import connection
from hypothesis import HealthCheck, settings

from tests.harness.services import NOT_INSTALLED

# At the usual threshold, Python keeps searching the objects of torch and Django for garbage.
gc.set_threshold(50_000)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

NO_CORPUS = "SHROOM_CORPUS is not set"

TESTS = Path(__file__).parent
NEED_A_SERVER = ("end_to_end/", "releases/test_promises.py")
NEED_A_MODEL = {"tiny", "from_hub"}
SPREAD_OVER_PROCESSES = "end_to_end/test_faults.py"
"""These tests mostly wait, and share nothing. Any other file's tests stay in one process."""
SLOWEST_FIRST = (
    "end_to_end/test_installed.py",
    "end_to_end/test_baseline_workers.py",
    "end_to_end/test_on_postgresql.py",
    "end_to_end/",
    "releases/",
    "worker/",
    "platform/web/",
    "",
)


def _file_of(item):
    return item.path.relative_to(TESTS).as_posix()


def _place_of(item):
    file = _file_of(item)
    return next(place for place, start in enumerate(SLOWEST_FIRST) if file.startswith(start))


def _suits_the_database(item):
    only = item.get_closest_marker("only_on")
    return only is None or only.args == (connection.vendor,)


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """Mark what each test needs. Slow tests go first, so that all processes end together."""
    for item in items:
        file = _file_of(item)
        if file.startswith(NEED_A_SERVER):
            item.add_marker("server")
        if NEED_A_MODEL.intersection(item.fixturenames):
            item.add_marker("model")
        if "corpus" in item.fixturenames:
            item.add_marker("slow")
        if file != SPREAD_OVER_PROCESSES:
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
    result = yield
    items[:] = filter(_suits_the_database, items)
    items.sort(key=_place_of)
    return result


def pytest_unconfigure(config):
    """End a run that lacked a program by naming the command that installs it."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    skipped = reporter.stats.get("skipped", []) if reporter else []
    if count := sum(NOT_INSTALLED in str(report.longrepr) for report in skipped):
        reporter.write_line(
            f"Tests skipped for lack of a program: {count}. Install it with: make programs"
        )


@pytest.fixture(scope="session")
def corpus():
    """The folder of real datasets, which are other people's and not part of the project."""
    if not os.environ.get("SHROOM_CORPUS"):
        pytest.skip(NO_CORPUS)
    return Path(os.environ["SHROOM_CORPUS"]).resolve()


@pytest.fixture(scope="session")
def shroom_2024(corpus):
    return corpus / "shroom-2024"


def _forbid_skip(report):
    if report.skipped and os.environ.get("CI") == "true" and NO_CORPUS not in str(report.longrepr):
        report.outcome = "failed"
        report.longrepr = f"A skip is a failure in CI: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _forbid_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _forbid_skip((yield))


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The folder of a small random checkpoint of an architecture."""
    from tests.worker.tiny_models import save_checkpoint

    return functools.cache(lambda name: save_checkpoint(name, tmp_path_factory.mktemp(name)))


@pytest.fixture(scope="session")
def from_hub():
    """A real model's name, once it is known that this machine has the model or can get it."""
    from huggingface_hub import hf_hub_download

    def from_hub(name):
        try:
            hf_hub_download(name, "config.json")
        except OSError as error:
            pytest.skip(f"{name} can't be downloaded: {error}")
        return name

    return from_hub


@pytest.fixture(scope="session")
def parser_folder(tmp_path_factory):
    from tests.worker.tiny_parser import save_parser

    return save_parser(tmp_path_factory.mktemp("parser"))


@pytest.fixture
def parser(parser_folder, monkeypatch):
    """A small spaCy pipeline in the place of the English one."""
    monkeypatch.setenv("SHROOM_PARSER", parser_folder)
