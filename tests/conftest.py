import functools
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

NO_CORPUS = "SHROOM_CORPUS is not set"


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
