"""A small split and predictions for it, whose scores can be worked out on paper."""

import io
import json
import zipfile

YES, NO, P = "Hallucination", "Not Hallucination", "p(Hallucination)"

IDS = [3, 7, 10, 11, 20, 42]
VOTES_FOR = [0, 1, 2, 3, 4, 5]
PROBABILITIES = [0.1, 0.3, 0.2, 0.4, 0.9, 0.8]
# One label of six is wrong. Two pairs of neighbours are swapped: ρ = 1 - 6 · 4 / (6 · 35).
SCORES = {"accuracy": 5 / 6, "spearman": 31 / 35}


def datapoints(ids=IDS, votes_for=VOTES_FOR, **fields):
    rows = []
    for number, count in enumerate(votes_for):
        row = {"src": f"Source {number}", "tgt": f"Target {number}", "hyp": f"Output {number}"}
        row |= {"task": ["DM", "MT", "PG", "TS", "Sum"][number % 5], **fields}
        row["labels"] = [YES] * count + [NO] * (5 - count)
        rows.append({"id": ids[number], **row} if ids else row)
    return rows


def predictions(ids=IDS, probabilities=PROBABILITIES):
    rows = [{"label": YES if p > 0.5 else NO, P: p} for p in probabilities]
    return [{"id": i, **row} for i, row in zip(ids, rows, strict=True)] if ids else rows


def variant(number):
    """Predictions that differ from all others, and score as `predictions()` do."""
    return predictions(probabilities=[p + number / 1e6 for p in PROBABILITIES])


def without(rows, *fields):
    return [{k: v for k, v in row.items() if k not in fields} for row in rows]


def changed(rows, index, **fields):
    return [row | fields if number == index else row for number, row in enumerate(rows)]


def encoded(content):
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json.dumps(content)).encode()


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, encoded(content))
    return buffer.getvalue()


def codes(problems):
    return [problem["code"] if isinstance(problem, dict) else problem.code for problem in problems]


def summaries():
    """A `words` split: FRANK's shape, then TLHD-CNNDM's."""
    whole = {
        "id": "a",
        "article": "Rain fell. Wind blew.",
        "candidate_sentences": ["Snow fell.", "Wind blew."],
    }
    whole |= {
        "intrinsic_hallucinations": [[0, 0], [0, 0]],
        "extrinsic_hallucinations": [[1, 0], [0, 0]],
    }
    one = {
        "id": "b",
        "article": "Cats chase mice.",
        "candidate": "Well. Mice chase.",
        "sentence": "Mice chase.",
    }
    one |= {"intrinsic_hallucinations": [1, 0], "extrinsic_hallucinations": [0, 0]}
    return [whole, one]


WORD_PROBS = [
    {"id": "a", "word_probs": [0.9, 0.1, 0.1, 0.6]},
    {"id": "b", "word_probs": [0.4, 0.4]},
]


def answers(lang="EN", text="Paris is in Spain"):
    """A `spans` split of two datapoints, of which the second is clean."""
    soft = [{"start": 9, "end": 12, "prob": 0.3}, {"start": 12, "end": 17, "prob": 0.9}]
    shared = {
        "lang": lang,
        "model_input": "Where?",
        "model_output_text": text,
        "model_id": "org/chat",
    }
    return [
        {
            "id": f"{lang}-1",
            **shared,
            "soft_labels": soft,
            "hard_labels": [[12, 17]],
            "notes": "secret",
        },
        {
            "id": f"{lang}-2",
            **shared,
            "soft_labels": [],
            "hard_labels": [],
            "notes": "secret",
        },
    ]


def span_guesses(lang="EN", **first):
    return [
        {"id": f"{lang}-1", **(first or {"hard_labels": [[12, 17]]})},
        {"id": f"{lang}-2", "hard_labels": []},
    ]
