"""Small tasks as organizers would write them, with data and predictions."""

REVIEWS = {
    "kind": "binary",
    "metrics": ["macro_f1", "brier"],
    "public": ["topic"],
    "fields": {"id": "key", "output": "answer", "question": "asked", "checkpoint": "system"},
    "criteria": [
        {"name": "factual", "field": "wrong", "yes": ["y"], "no": ["n"]},
        {"name": "fluency", "field": "reads_well", "yes": ["badly"], "no": ["well", "fairly"]},
    ],
}
FACTUAL, FLUENCY = [1, 1, 0, 0, 0, 1], [0, 1, 1, 0, 0, 0]


def reviews(prefix="r"):
    return [
        {
            "key": f"{prefix}{n}",
            "asked": f"Question {n}?",
            "answer": f"Answer number {n}",
            "system": "org/model",
            "topic": "rivers",
            "remark": "SECRET-REMARK",
            "wrong": "ny"[factual],
            "reads_well": ("well", "badly")[fluency],
        }
        for n, (factual, fluency) in enumerate(zip(FACTUAL, FLUENCY, strict=True))
    ]


def review_guesses(factual=(1, 0, 0, 0, 1, 1), fluency=FLUENCY, prefix="r"):
    """By default, four of six are right on the first criterion, and all on the second."""
    return [
        {
            "key": f"{prefix}{n}",
            "wrong": "ny"[first],
            "p(factual)": 0.25 + first / 2,
            "reads_well": ("well", "badly")[second],
            "p(fluency)": second,
        }
        for n, (first, second) in enumerate(zip(factual, fluency, strict=True))
    ]


REVIEW_SCORES = {
    "factual_macro_f1": 2 / 3,
    "fluency_macro_f1": 1,
    "factual_brier": (4 * 0.25**2 + 2 * 0.75**2) / 6,
    "fluency_brier": 0,
}


def span(start, end, label, **more):
    return {"start": start, "end": end, "label": label, **more}


def captions():
    """Rows in the form of SHROOM-Visions."""
    shared = {"split": "test", "language": "en", "prompt": "Describe it.", "image_name": "a.jpg"}
    return [
        {"id": "c0", **shared, "response": "Two red kites", "labels": [
            span(0, 3, "miscounting", prob=0.5), span(0, 7, "ocr", prob=0.25),
        ]},
        {"id": "c1", **shared, "response": "A barn", "labels": []},
    ]  # fmt: skip


def responses():
    """Rows in the form of RAGTruth's `response.jsonl`."""

    def row(number, source, split, *spans):
        labels = [{"start": a, "end": b, "label_type": "Evident Conflict"} for a, b in spans]
        return {
            "id": str(number),
            "source_id": source,
            "model": "org/model",
            "split": split,
            "quality": "good",
            "response": "The mill opened in 1920.",
            "labels": labels,
        }

    return [
        row(0, "11", "test", (19, 23)),
        row(1, "11", "test"),
        row(2, "12", "test", (4, 8), (6, 10)),
        row(3, "12", "train"),
    ]


SOURCES = [
    {"source_id": "11", "task_type": "QA", "prompt": "When?", "source_info": {"opened": 1921}},
    {"source_id": "12", "task_type": "Summary", "prompt": "Sum up.", "source_info": "A farm."},
]
"""Rows in the form of RAGTruth's `source_info.jsonl`."""
