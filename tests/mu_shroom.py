"""Ten made-up teams for a campaign on Mu-SHROOM's real files, for a test and a benchmark."""

import io
import json
import random
import zipfile
from pathlib import Path
from typing import Any

TEAMS = ("Aspen", "Birch", "Cedar", "Elm", "Fir", "Hazel", "Larch", "Maple", "Oak", "Solo")
"""The earlier a team is here, the better it is. But Solo, which enters English alone, is best."""


def labelled_files(corpus: Path, split: str) -> dict[str, Path]:
    """Return the files of `val` or `tst` by language."""
    paths = sorted((corpus / "mu-shroom-2025").glob(f"mushroom.*-{split}.*.jsonl"))
    return {path.name.split(".")[1][:2]: path for path in paths}


def run_of(team: str, corpus: Path) -> bytes:
    """Return a team's upload for test, as a zip. It is the gold, with spans dropped and moved."""
    place = TEAMS.index(team)
    files = labelled_files(corpus, "tst")
    languages = {"Solo": ["en"], "Oak": list(files)[:9]}.get(team, list(files))
    noise = 0.05 if team == "Solo" else 0.15 + place / 14
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for language in languages:
            chance = random.Random(f"{team} {language}")
            here = noise * chance.uniform(0.7, 1.3)
            rows = map(json.loads, files[language].read_text(encoding="utf-8").splitlines())
            lines = [json.dumps(_guess(row, here, chance)) for row in rows]
            archive.writestr(f"{language}-tst.jsonl", "\n".join(lines))
    return buffer.getvalue()


def _guess(row: dict[str, Any], noise: float, chance: random.Random) -> dict[str, Any]:
    length, spans = len(row["model_output_text"]), []
    for span in row["soft_labels"]:
        shift = round(chance.gauss(0, 6 * noise))
        start, end = max(span["start"] + shift, 0), min(span["end"] + shift, length)
        if start < end and chance.random() > noise / 2:
            spans.append({"start": start, "end": end, "prob": span["prob"]})
    return {"id": row["id"], "soft_labels": spans}
