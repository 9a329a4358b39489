"""A page of many datapoints shows a bounded part of each long output, where the system errs."""

from shroom_scoring.kinds.registry import kind_of
from shroom_scoring.kinds.spans.display import EXCERPT_CHARACTERS, EXCERPT_RUNS
from shroom_scoring.kinds.words.display import EXCERPT_PIECES
from shroom_scoring.tasks import read_task

SPANS, WORDS = (kind_of(read_task(name)).display for name in ("mu-shroom", "frank"))


def labels(*spans):
    return {"hard_labels": [s[:2] for s in spans if s[2] > 0.5], "soft_labels": list(spans)}


def joined(runs):
    return "".join(run["text"] for run in runs)


def test_a_short_output_is_whole():
    given = {"model_output_text": "Paris is in Spain"}, labels([12, 17, 1.0]), labels([0, 5, 0.7])
    assert SPANS.excerpt(*given) == SPANS.present(*given)


def test_a_long_output_is_cut_around_the_first_error():
    text = "a" * 50_000 + "wrong" + "b" * 50_000
    given = (
        {"model_output_text": text},
        labels([9, 12, 1.0], [50_000, 50_005, 1.0]),
        labels([9, 12, 1.0]),
    )
    shown = SPANS.excerpt(*given)
    assert [run["text"] for run in shown["gold"] if run["is_hard"]] == ["wrong"]
    assert joined(shown["gold"]) == joined(shown["predicted"])
    assert len(joined(shown["gold"]).strip(" …")) == EXCERPT_CHARACTERS
    assert joined(SPANS.present(*given)["gold"]) == text


def test_a_probability_for_each_character_makes_no_more_runs():
    dense = labels(*([n, n + 1, n % 5 / 10] for n in range(1_000)))
    shown = SPANS.excerpt({"model_output_text": "a" * 1_000}, labels([700, 702, 1.0]), dense)
    assert len(shown["predicted"]) == EXCERPT_RUNS + 2
    assert any(run["is_hard"] for run in shown["gold"])


def test_a_long_summary_is_cut_around_the_first_error():
    inputs = {"article": "An article.", "candidate": " ".join(f"w{n}" for n in range(1_000))}
    gold = {"intrinsic": [int(n == 700) for n in range(1_000)], "extrinsic": [0] * 1_000}
    pieces = WORDS.excerpt(inputs, gold, {"word_probs": [0.1] * 1_000})["output"]
    assert len(pieces) == EXCERPT_PIECES + 2
    assert [piece["text"] for piece in pieces if piece.get("gold")] == ["w700"]
