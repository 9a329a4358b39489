"""Agreement, selection and splitting, on values that can be worked out on paper."""

import json
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn.metrics import cohen_kappa_score
from typer.testing import CliRunner

from shroom_platform.cli import app
from shroom_scoring.annotation.agreement import compare, fleiss_kappa
from shroom_scoring.annotation.releases import (
    Item,
    Output,
    SplitOptions,
    dev_and_test,
    make_splits,
    two_tracks,
)
from shroom_scoring.annotation.sampling import Candidate, abstractiveness, choose_evenly, with_bands
from shroom_scoring.kinds.registry import kind_of
from shroom_scoring.tasks import builtin_task
from tests.examples import datapoints, encoded, without, zipped
from tests.pools import answers, outputs


def stats(path, *options):
    done = CliRunner().invoke(app, ["stats", str(path), *options])
    return done.exit_code, json.loads(done.stdout) if options else done.stdout


def test_every_kind_has_a_scheme():
    assert all(
        kind_of(builtin_task(name)).scheme() for name in ("shroom-2024", "frank", "mu-shroom")
    )


@pytest.mark.parametrize(
    ("counts", "kappa"),
    [
        ([[3, 0], [0, 3]], 1.0),
        ([[1, 1], [1, 1]], -1.0),
        ([[2, 1], [0, 3], [1, 0]], 0.25),  # (2/3 - 5/9) / (4/9), without the lone vote
        ([[2, 0], [1, 3]], (0.75 - 34 / 64) / (30 / 64)),
        ([[5, 0], [5, 0]], None),
        ([[1, 0], [0, 1]], None),
    ],
)
def test_fleiss_kappa(counts, kappa):
    assert fleiss_kappa(np.array(counts)) == pytest.approx(kappa)


def test_with_one_other_annotator_the_kappa_is_cohens():
    marks = np.random.default_rng(0).integers(3, size=(12, 2, 7), dtype=np.int8)
    items = [(n, dict(enumerate(votes))) for n, votes in enumerate(marks)]
    compared = compare(kind_of(builtin_task("frank")).scheme(), [(99, {0: marks[0, 0]}), *items])
    expected = cohen_kappa_score(marks[:, 0].ravel(), marks[:, 1].ravel())
    assert [each.kappa for each in compared.by_annotator.values()] == pytest.approx([expected] * 2)
    assert compared.disputes == pytest.approx(
        {n: (a != b).mean() for n, (a, b) in enumerate(marks)}
    )


def test_stats_describes_a_file_an_archive_and_refuses_what_is_no_dataset(tmp_path):
    path = tmp_path / "data"
    path.write_bytes(encoded(datapoints()))
    _, figures = stats(path, "--json")
    assert (figures["items"], figures["votes"], figures["marked"]) == (
        6,
        {"5": 6},
        {"hallucination": 3},
    )
    assert figures["agreement"] == pytest.approx(
        {
            "fleiss_kappa": 1 / 3,
            "pairwise": 2 / 3,
            "unanimous": 1 / 3,
            "with_majority": 0.8,
            "with_majority_hallucination": 0.8,
        }
    )
    assert "fleiss_kappa                0.3333" in stats(path)[1]
    path.write_bytes(zipped({"a.json": datapoints(), "b.json": without(datapoints(), "labels")}))
    _, figures = stats(path, "--json")
    assert (figures["items"], figures["files"]["data/b.json"]["agreement"]["pairwise"]) == (
        12,
        None,
    )
    assert "It has no labels." in stats(path)[1]
    path.write_bytes(encoded([{"name": "x"}]))
    status, refusal = stats(path, "--json")
    assert (status, refusal["problems"][0]["code"]) == (1, "not-a-dataset")


@pytest.mark.parametrize(
    ("name", "figure", "published"),
    [
        ("shroom-2024/test.model-agnostic.json", "fleiss_kappa", "0.3694"),
        ("shroom-2024/test.model-aware.json", "fleiss_kappa", "0.3204"),
        ("cnndm-words/tlhd-cnndm_annotations.jsonl", "with_majority", "0.946"),
        ("cnndm-words/tlhd-cnndm_annotations.jsonl", "with_majority_intrinsic", "0.739"),
        ("cnndm-words/tlhd-cnndm_annotations.jsonl", "with_majority_extrinsic", "0.863"),
    ],
)
def test_stats_gives_the_published_agreement(corpus, name, figure, published):
    found = stats(corpus / name, "--json")[1]["agreement"][figure]
    assert round(found, len(published) - 2) == float(published)


def test_a_mark_never_splits_a_grapheme_and_chinese_has_a_step_for_each_character():
    [row] = answers(1, text="किस 北京, ok")
    pieces = kind_of(builtin_task("mu-shroom")).scheme().sheet(row, sides=False).output
    assert [(each.text, each.units, each.word) for each in pieces] == [
        *[("कि", 2, 1), ("स", 1, 1), (" ", 1, None), ("北", 1, 3), ("京", 1, 4), (",", 1, 5)],
        *[(" ", 1, None), ("o", 1, 7), ("k", 1, 7)],
    ]


def test_marks_are_tied_if_exactly_half_mark_some_unit():
    scheme = kind_of(builtin_task("mu-shroom")).scheme()
    votes = [{"hard_labels": spans} for spans in ([[0, 2]], [[0, 1]], [[0, 2]], [[0, 1]])]
    assert [scheme.is_tied(votes[:count], 3) for count in range(5)] == [
        False,
        False,
        True,
        False,
        True,
    ]
    assert not scheme.is_tied([votes[0]] * 3 + [votes[1]], 3)


@given(st.lists(st.integers(1, 30), min_size=1, max_size=6), st.integers(0, 100))
def test_no_cell_gets_two_more_than_one_that_had_more_to_give(stocks, size):
    pool = [
        Candidate(f"{c}-{n}", (str(c),)) for c, stock in enumerate(stocks) for n in range(stock)
    ]
    chosen = choose_evenly(pool, size, seed=1)
    counts = Counter(int(each.cell[0]) for each in chosen)
    assert len(set(chosen)) == min(size, len(pool))
    assert all(
        counts[cell] >= min(stock, max(counts.values(), default=0) - 1)
        for cell, stock in enumerate(stocks)
    )
    assert set(choose_evenly(pool[::-1], size, seed=1)) == set(chosen)


def test_an_outlier_does_not_squeeze_the_bands_and_unscored_outputs_come_last():
    scores = [*range(200), 10**9, None]
    pool = with_bands(Candidate(str(n), (), score) for n, score in enumerate(scores))
    assert Counter(each.band for each in choose_evenly(pool, 30, 1)) == dict.fromkeys(range(10), 3)
    assert pool[-1] not in choose_evenly(pool, 201, 1)


def test_abstractiveness_counts_passages_and_new_words():
    source, words = "aa bb cc dd", ["aa", "bb", "dd", "new", "-"]
    assert abstractiveness(words, [(0, 2), (3, 5), (9, 11), None, None], source) == (0.4, 0.2)


def items(count, seed=0):
    chance = random.Random(seed)
    return [
        Item(
            str(n), str(chance.randrange(2 * count)), (chance.choice("aab"), chance.choice("xyyy"))
        )
        for n in range(count)
    ]


@given(st.integers(60, 200), st.floats(0.1, 0.9), st.integers(0, 9))
def test_dev_and_test_share_no_source_and_every_stratum(count, share, seed):
    dealt = items(count, seed)
    dev, test = dev_and_test(dealt, share, seed)
    assert Counter(dev + test) == Counter(dealt)
    assert not {item.source for item in dev} & {item.source for item in test}
    assert abs(len(dev) - share * count) <= 2
    in_dev = Counter(item.strata for item in dev)
    for stratum, size in Counter(item.strata for item in dealt).items():
        assert abs(in_dev[stratum] - share * size) <= 3


@pytest.mark.parametrize(
    ("overlap", "size", "shared"), [(0, 150, 0), (0.5, 200, 100), (1, 300, 300)]
)
def test_two_tracks_overlap_as_chosen(overlap, size, shared):
    first, second = map(set, two_tracks(items(300), overlap, 1))
    assert (len(first), len(second), len(first & second)) == (size, size, shared)


def test_ids_say_nothing_of_labels_overlap_or_the_pools_order():
    scheme, kind = (
        kind_of(builtin_task("shroom-2024")).scheme(),
        kind_of(builtin_task("shroom-2024")),
    )

    def splits(flipped):
        labelled = []
        for n, row in enumerate(outputs(2_000)):  # in the order of their labels
            gold = scheme.gold({"a": {"label": n >= 1_000 or n == flipped}}, 1)
            labelled.append(Output(str(n), "model-aware", row, gold))
        return make_splits(kind, labelled, [], SplitOptions(0.25, 0.5, seed=1))

    made = splits(flipped=None)
    first, second = (made.datasets["test", track].items for track in kind.task.tracks)
    twins = {made.origins[item.inputs["id"]]: item.inputs["id"] for item in second}
    ids = [item.inputs["id"] for item in first]
    assert ids == sorted(ids)
    assert not set(ids) & set(twins.values())
    shared = [(n, twins[made.origins[n]]) for n in ids if made.origins[n] in twins]
    for a, b in (
        (ids, [item.gold["criteria"]["label"]["share"] for item in first]),
        (ids, [made.origins[n] in twins for n in ids]),
        (ids, [int(made.origins[n]) for n in ids]),
        tuple(zip(*shared, strict=True)),
    ):
        assert abs(spearmanr(a, b).statistic) < 0.12
    assert splits(flipped=None).origins == made.origins
    # Without every last vote, the seed doesn't replay the draw.
    assert len(splits(flipped=0).origins.items() & made.origins.items()) < 10
