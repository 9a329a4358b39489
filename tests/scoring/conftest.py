import pytest

import shroom_scoring
from tests.examples import datapoints, encoded


@pytest.fixture(scope="session")
def score(tmp_path_factory):
    """Score content, given as rows, text or bytes, through the public function."""
    folder = tmp_path_factory.mktemp("scoring")

    def score(content, gold=None, name="run.json", gold_name="gold.json", **options):
        (folder / name).write_bytes(encoded(content))
        (folder / gold_name).write_bytes(encoded(datapoints() if gold is None else gold))
        return shroom_scoring.score(folder / name, folder / gold_name, **options)

    return score


@pytest.fixture(scope="session")
def problems(score):
    def problems(*arguments, **options):
        with pytest.raises(shroom_scoring.Refused) as refused:
            score(*arguments, **options)
        return refused.value.problems

    return problems
