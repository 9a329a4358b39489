"""Our inference of COMET beside that of `unbabel-comet`, on small random checkpoints."""

import argparse
import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.report import Report
from shroom_scoring.kinds.baselines import Example
from shroom_worker.detectors.context import Machine
from shroom_worker.detectors.registry import detector_named
from shroom_worker.runs.choices import RunChoices
from shroom_worker.runs.chunks import score_chunk

TEXTS = [
    ("Il pleut depuis ce matin.", "It has been raining all day.", "It has rained since morning."),
    ("Der Laden ist zu.", "The shop is the shop is open.", "The shop is closed."),
    ("图书馆六点关门。", "The library shuts at 6 p.m. 📚", "The library closes at six."),
    ("  Два  пробела\tи табуляция ", "Two spaces\nand a tab", "Two spaces and a tab"),
    ("Une phrase trop longue. " * 40, "A sentence that is too long. " * 40, "Too long."),
    ("Un <s> signe </s>.", "A <unk> sign.", "A <mask> sign."),
    ("Un mot.", "A <pad> word.", "A word."),
]
"""Sources, outputs and targets. The last has a literal `<pad>`, whose vector only COMET drops."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="the Python of an environment that has unbabel-comet")
    python, report = parser.parse_args().python, Report("COMET beside unbabel-comet")
    examples = [
        Example(key=source, source=source, output=output, target=target, reference=target, words=())
        for source, output, target in TEXTS
    ]
    with TemporaryDirectory() as folder:
        rows = [dict(zip(("src", "mt", "ref"), texts, strict=True)) for texts in TEXTS]
        Path(folder, "rows.json").write_text(json.dumps(rows))
        script = Path(__file__).with_name("comet_reference.py")
        subprocess.run([python, "-I", script, folder], check=True)
        for path in sorted(Path(folder).glob("*/scores.json")):
            (name, theirs), checkpoint = json.loads(path.read_text()), path.parent
            choices, machine = RunChoices(model=str(checkpoint)), Machine("cpu", "fp32")
            ours = score_chunk([detector_named(name)], examples, choices, machine).scores[name]
            *usual, with_pad = np.abs(np.subtract(ours, theirs)) * 1e6
            report.at_most(f"{checkpoint.name}: largest difference", max(usual), 1, "e-6")
            report.figure(f"{checkpoint.name}: difference with <pad>", with_pad, "e-6")
            report.figure(f"{checkpoint.name}: range of the scores", float(np.ptp(theirs)))
    report.end()


if __name__ == "__main__":
    main()
