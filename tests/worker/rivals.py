"""Small data and models for the tests of feqa, dae and tagger."""

import json

from tests.worker.helpers import shroom

SOURCES = [
    f"{who} was invited to {where} for {count} days. The {thing} opened in {where} last week."
    for who, where, count, thing in [
        ("She", "Leeds", "two", "market"),
        ("He", "Oslo", "nine", "road"),
        ("It", "New York", "40", "station"),
    ]
]


def word_rows(sources, sentences=("The market opened in Oslo.", "She stayed nine days.")):
    """Rows of the words kind, in which the last word of each sentence is hallucinated."""
    sizes = [len(sentence.split()) for sentence in sentences]
    return [
        {
            "id": f"item-{number}",
            "article": source,
            "candidate_sentences": list(sentences),
            "intrinsic_hallucinations": [[0] * size for size in sizes],
            "extrinsic_hallucinations": [[0] * (size - 1) + [1] for size in sizes],
        }
        for number, source in enumerate(sources)
    ]


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def train(name, data, output, tiny, *more, status=0):
    options = ["--encoder", tiny("masked"), "--tokens", 96, "--batch-size", 4]
    if name == "tagger" and "--labels" not in more:
        options += ["--denoiser", tiny("masked")]
    return shroom(
        "baseline", "train", name, data, "--output", output, *options, *more, status=status
    )
