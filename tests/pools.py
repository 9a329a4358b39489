"""Small made-up pools of each kind, and reading the annotators' page."""

import re
from html import unescape

TASKS = ("DM", "MT", "PG")


def outputs(count: int, **fields: str) -> list[dict[str, object]]:
    """Each has a source of its own. They share more and more words with their targets."""
    words = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
    return [
        {
            "id": number,
            "task": TASKS[number % len(TASKS)],
            "model": f"org/maker-{number % 2}",
            "src": f"Source {number}",
            "tgt": f"Target {number}: {' '.join(words)}",
            "hyp": f"Output {number}: {' '.join(words[: number % 11])}",
            **fields,
        }
        for number in range(count)
    ]


def articles(count: int) -> list[dict[str, object]]:
    return [
        {
            "id": f"a{number}",
            "article": f"Rain fell on day {number}. The river rose slowly. Farmers were glad.",
            "candidate_sentences": [
                "The river rose slowly.",
                f"Snow hurt farmers on day {number}.",
            ],
            "model": "org/maker",
        }
        for number in range(count)
    ]


def answers(count: int, language: str = "EN", text: str = "It has 🕷 six legs.") -> list[object]:
    return [
        {
            "id": f"{language}-{number}",
            "lang": language,
            "model_input": f"How many legs has spider {number}, in {language}?",
            "model_output_text": text,
            "model_id": "org/maker",
        }
        for number in range(count)
    ]


def form_fields(page: str, form: str) -> dict[str, str]:
    """The hidden fields of the form with this id. Empty if the page has none."""
    found = re.search(rf'<form id="{form}".*?</form>', page, re.DOTALL)
    hidden = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', found[0] if found else "")
    return {name: unescape(value) for name, value in hidden}


def shown_number(page: str) -> int | None:
    """Of the item from `outputs` that the page shows."""
    found = re.search(r"Output (\d+):", page)
    return int(found[1]) if found else None
