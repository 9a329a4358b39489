import pandas as pd
import pytest
from typer.testing import CliRunner

import shroom_scoring
from shroom_platform.cli import app
from tests.examples import answers, datapoints, encoded, summaries


@pytest.mark.parametrize(
    ("baseline", "rows"),
    [("chrf", datapoints()), ("lexical-1", summaries()), ("mark-all", answers())],
    ids=["binary", "words", "spans"],
)
def test_a_run_written_as_parquet_scores_as_its_json_does(tmp_path, baseline, rows):
    gold = tmp_path / "gold.json"
    gold.write_bytes(encoded(rows))
    outputs = [tmp_path / "run.json", tmp_path / "run.parquet"]
    for output in outputs:
        arguments = ["baseline", "run", baseline, str(gold), "--output", str(output)]
        assert CliRunner().invoke(app, arguments).exit_code == 0
    assert len(pd.read_parquet(outputs[1])) == len(rows)
    as_json, as_parquet = (shroom_scoring.score(output, gold).metrics for output in outputs)
    assert as_parquet == as_json
