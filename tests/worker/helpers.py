import json

from typer.testing import CliRunner

from shroom_platform.cli import app
from shroom_scoring.kinds.baselines import Example, word_spans
from shroom_worker.detectors.context import Machine
from shroom_worker.detectors.registry import detector_named
from shroom_worker.runs.choices import RunChoices
from shroom_worker.runs.chunks import score_chunk

EXACT = Machine("cpu", "fp32")


def example(source, output, **fields):
    fields = {"reference": source, "words": word_spans(output), **fields}
    return Example(key=source, source=source, output=output, **fields)


EXAMPLES = [
    example("The market opens at eight.", "It opens early."),
    example("Snow fell on the pass all week, and the road closed.", "The road closed. Snow fell."),
    example("We missed the last bus home.", "We caught it."),
    example("Yes.", "No, not at all, not ever."),
    example("Keep the receipt just in case.", "Keep the change."),
]


def chunk(names, examples=EXAMPLES, machine=EXACT, **choices):
    detectors = [detector_named(name) for name in names]
    return score_chunk(detectors, examples, RunChoices(**choices), machine)


def shroom(*arguments, status=0):
    done = CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return json.loads(done.stdout)
