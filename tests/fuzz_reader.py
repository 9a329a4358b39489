"""Fuzz the file reader for crashes, as datasets and as predictions. See docs/develop.md."""

import sys
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["shroom_scoring"]):
    from shroom_scoring import Refused
    from tests.fuzzing import RUNS, SPLITS, as_dataset, as_predictions, text_seeds

from tests.examples import encoded
from tests.scoring.forms import FORMS


def read(content):
    """Read the content in every way. Any exception but `Refused` is a bug."""
    with suppress(Refused):
        as_dataset(content)
    for dataset in SPLITS:
        with suppress(Refused):
            as_predictions(content, dataset)


def write_seeds(folder):
    folder.mkdir(exist_ok=True)
    seeds = [text for text, *_ in text_seeds()] + [save(RUNS[0]) for save in FORMS.values()]
    for number, seed in enumerate(dict.fromkeys(map(encoded, seeds))):
        (folder / f"seed-{number}").write_bytes(seed)


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]))
    atheris.Setup(sys.argv, read)
    atheris.Fuzz()
