"""The algorithm on small arrays, with answers worked out on paper."""

import numpy as np
import pytest

from shroom_worker import summarize
from shroom_worker.detectors.gbp import (
    align_by_attention,
    alpha,
    beta_align,
    beta_entropy,
    entropy_segments,
    plain_piece,
    score_words,
    to_probabilities,
    vote,
)
from shroom_worker.models import traces
from shroom_worker.runs.offline import read_fit
from tests.worker.helpers import chunk, shroom

NAN = np.nan


def test_a_token_takes_the_best_attended_match_among_the_top_four():
    attention = [[0.3, 0.1, 0.25, 0.2, 0.15]] * 4
    assert align_by_attention("ab.x", "<aa.b", attention) == [2, 4, None, None]
    assert align_by_attention("a", "<acdb", attention[:1]) == [None]
    assert plain_piece("ĠThe") == plain_piece("▁the") == "the"


@pytest.mark.parametrize(
    ("output", "source", "before", "after"),
    [
        pytest.param("abc", "abc", [0, None, 2], [0, 1, 2], id="fills a gap"),
        pytest.param("axc", "abc", [0, None, 2], [0, None, 2], id="only with a matching token"),
        pytest.param("abcd", "abcdb", [0, 4, 2, 3], [0, 1, 2, 3], id="mends a stray"),
        pytest.param("a.b", "a.b", [0, None, None], [0, None, None], id="stops at a full stop"),
        pytest.param("axxxb", "ayyyb", [0, *[None] * 4], [0, *[None] * 4], id="reaches three far"),
        pytest.param(
            "abcdef", "abcdef", [0, *[None] * 5], [0, 1, 2, 3, 4, 5], id="spreads by rounds"
        ),
        pytest.param("abc", "ab_c", [0, None, 3], [0, 1, 3], id="half is enough"),
        pytest.param("abcd", "ab_c_d", [0, None, 3, 5], [0, None, 3, 5], id="a third is not"),
        # Each moves to the other's diagonal in every round, so ten rounds bring them back.
        pytest.param("ab", "abab", [0, 3], [0, 3], id="all update together"),
    ],
)
def test_voting(output, source, before, after):
    assert vote(before, output, source) == after


def test_a_segment_grows_while_entropy_is_below_its_mean():
    unaligned = [True, True, True, True, False, True, True]
    assert entropy_segments(unaligned, [4, 1, 2, 3, 9, 1, 1]) == [[0, 1, 2], [3], [5], [6]]


def test_the_betas_leave_full_stops_out():
    alignment, output = [0, None, None, None, None], "abcd."
    np.testing.assert_allclose(beta_align(alignment, output), [0.25, 0.25, 0.25, 0.25, NAN])
    scores = beta_entropy(alignment, output, [9, 3, 1, 4, 0])
    np.testing.assert_allclose(scores, [NAN, 1 / 4, 1 / 4, 1 / 5, NAN])


def test_alpha_is_the_mean_association_with_the_other_segments():
    attention = np.zeros((6, 6))
    attention[0, 3], attention[3, 1], attention[5, 0], attention[3, 5] = 0.1, 0.3, 0.8, 0.6
    # Segments A = {0, 1}, B = {3}, C = {5}: AB = 0.4 / 4, AC = 0.8 / 4, BC = 0.6 / 2.
    np.testing.assert_allclose(alpha([0, 1, None, 3, 5], attention), [0.15, 0.15, NAN, 0.2, 0.25])
    np.testing.assert_allclose(alpha([0, 1], attention), [NAN, NAN])


def tokens(*pieces):
    ends = np.cumsum([len(piece) for piece in pieces]).tolist()
    spans = [(end - len(piece.lstrip("Ġ")), end) for piece, end in zip(pieces, ends, strict=True)]
    count = len(pieces)
    return traces.Tokens(
        [0] * (count + 2), ["<s>", *pieces, "</s>"], [(0, 0), *spans, (0, 0)], 1, count + 1
    )


def test_words_take_their_worst_token_but_not_their_punctuation():
    text, words = "Rain fell. Snowmen, too", [(0, 4), (5, 10), (11, 19), (20, 23)]
    output = tokens("Rain", "Ġfell", ".", "ĠSnow", "men", ",", "Ġtoo")
    arrays = {
        traces.ALIGNING_ATTENTION: np.ones((8, 5)),
        traces.ENTROPY: np.array([0, 0, 0, 0, 1, 9, 3, 0]),
    }
    raw = score_words(
        text, words, traces.Trace(tokens("rain", "Ġfell", "Ġsnow"), output, arrays, ())
    )
    assert raw["aligned_to"] == [[0, 4], [5, 9], [10, 14], None]
    assert raw["words"]["align"] == [1, 1, 0.25, 0.25]
    assert raw["words"]["entropy"] == [None, None, 0.5, 0.1]
    assert to_probabilities([raw, None], ["entropy"], online=False) == [[0, 0, 0, 1], None]
    [online] = to_probabilities([raw], ["align", "entropy"], online=True)
    assert online == pytest.approx([0, 0, 0.75, 1 - 0.02 / 0.63])


@pytest.mark.model
def test_real_summaries_copied_sentences_score_low_and_an_invented_one_high(corpus, from_hub):
    from_hub("facebook/bart-large-cnn")
    [(_, frank)] = read_fit([corpus / "cnndm-words/frank_annotations.jsonl"])
    item = next(
        i for i in frank.items if i.inputs["candidate"].endswith("Manchester United transfer news.")
    )
    examples = [
        frank.kind.baselines.example(each.key, each.inputs) for each in (item, frank.items[0])
    ]
    raws = chunk(["bart-gbp"], examples).scores["bart-gbp"]
    invented, faithful = to_probabilities(raws, ["align", "entropy"], online=True)
    assert invented[-7:] == [1] * 7
    assert item.gold["extrinsic"][-7:] == [1] * 7
    assert np.median(invented[:-7]) < 0.25 > np.median(faithful)
    assert [examples[1].source[slice(*span)] for span in raws[1]["aligned_to"][:2]] == [
        "Physical",
        "activity",
    ]


@pytest.mark.model
def test_summarize_marks_each_word_of_what_the_model_generates(tmp_path, from_hub):
    text = (
        "The old windmill at Harrow End has new sails after a two-year repair. Volunteers raised "
        "the money by selling flour. The mill will open to visitors on Sundays."
    )
    model = from_hub("google/flan-t5-small")
    summary = summarize(text, model=model, precision="fp32")
    assert [word.text for word in summary.words] == summary.text.split()
    copied = [word for word in summary.words if word.aligned_to]
    assert copied
    assert all(text[slice(*word.aligned_to)].lower() in word.text.lower() for word in copied)
    (tmp_path / "article.txt").write_text(text, encoding="utf-16")
    reply = shroom("summarize", tmp_path / "article.txt", "--model", model, "--precision", "fp32")
    assert [word["probability"] for word in reply["words"]] == [
        w.probability for w in summary.words
    ]
