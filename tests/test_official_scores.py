"""Real participants' files, against what the tasks' official scorers gave."""

import json
import os
from pathlib import Path

import pytest
from typer.testing import CliRunner

from shroom_platform.cli import app


def cases():
    if not os.environ.get("SHROOM_CORPUS"):
        return [pytest.param(None, id="all")]
    listed = json.loads((Path(os.environ["SHROOM_CORPUS"]) / "expected-scores.json").read_text())
    return [pytest.param(case, id=case["predictions"]) for case in listed]


@pytest.mark.parametrize("case", cases())
def test_a_real_run_gets_its_official_figures_or_its_refusal(corpus, case):
    arguments = [str(corpus / case["predictions"]), *case.get("options", []), "--json"]
    gold = str(corpus / case["gold"])
    scored = CliRunner().invoke(app, ["score", *arguments, "--gold", gold])
    validated = CliRunner().invoke(app, ["validate", *arguments, "--data", gold])
    reply = json.loads(scored.stdout)
    assert scored.exit_code == validated.exit_code == int("refused" in case)
    if "refused" in case:
        [problem] = reply["problems"]
        named = ['"label"', '"predicted"'] if "copied" in case["refused"] else ['"p(Contr)"']
        assert all(words in problem["message"] for words in [*named, "--probability-field"])
    else:
        assert reply["metrics"] == pytest.approx(
            case["metrics"], abs=1e-9 if "accuracy" in case["metrics"] else 1e-6
        )
        # Some of Mu-SHROOM's annotators left spans of no characters.
        codes = {warning["code"] for warning in reply["warnings"]} - {"empty-span"}
        assert bool(codes) == case.get("warns", False)
