"""A task with a metric of its own, and data for it: ten questions with four answers each."""

CODE = '''\
def by_question(gold, predictions):
    """The mean over questions of the share of right answers, by the questions' weights."""
    right = (gold["wrong"] == predictions["wrong"]) * gold["weight"]
    return right.groupby(gold["asked"]).mean().mean()
'''
TASK = {
    "kind": "binary",
    "metrics": ["by_question", "accuracy"],
    "fields": {"id": "key", "output": "answer", "group": "asked"},
    "criteria": [{"name": "wrong", "field": "verdict", "yes": ["y"], "no": ["n"]}],
    "metric": {"by_question": {"function": "mine.py:by_question", "title": "By question"}},
}


def with_code(code=CODE):
    """Return the task with its metric's code inside, as a site stores it."""
    return TASK | {"metric": {"by_question": TASK["metric"]["by_question"] | {"code": code}}}


def doing(statement):
    """Return the code of a metric that starts with a statement."""
    return (
        f"import os, time\n\ndef by_question(gold, predictions):\n    {statement}\n    return 1\n"
    )


def answers():
    return [
        {"key": n, "asked": f"q{n // 4}", "answer": f"A{n}", "weight": "1", "verdict": "yn"[n % 2]}
        for n in range(40)
    ]


def guesses(right=28):
    """Return predictions of which the first so many are right."""
    return [{"key": n, "verdict": "yn"[(n + (n >= right)) % 2]} for n in range(40)]
