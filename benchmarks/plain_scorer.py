"""The scorer that an organizer would write with json and SciPy, and run for each upload."""

import json
import sys
from pathlib import Path

from scipy.stats import spearmanr


def main() -> None:
    predicted, gold = (
        sorted(json.loads(Path(name).read_text()), key=lambda row: row["id"])
        for name in sys.argv[1:]
    )
    hits = sum(p["label"] == g["label"] for p, g in zip(predicted, gold, strict=True))
    shares = [[row["p(Hallucination)"] for row in rows] for rows in (predicted, gold)]
    print(json.dumps({"accuracy": hits / len(gold), "spearman": spearmanr(*shares).statistic}))


if __name__ == "__main__":
    main()
