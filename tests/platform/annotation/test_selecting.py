from collections import Counter

from sacrebleu import CHRF

from shroom_platform.annotation.models import Item, Selection
from shroom_platform.baselines.models import Baseline, Chunk, Run
from shroom_platform.baselines.runs import stop
from tests.examples import changed
from tests.platform.annotation.annotating import ORGANIZE, Organizer, logged, project, votes, work
from tests.platform.elements import shown_codes, texts
from tests.platform.helpers import PAGES, text
from tests.pools import answers, articles, outputs

POOL = "pool.model-aware.json"


def keys():
    return list(Item.objects.order_by("pk").values_list("key", flat=True))


def discard(organizer):
    url = f"{ORGANIZE}select/{Selection.objects.latest('pk').pk}/"
    return text(organizer.confirm(url, {"discard": ""}, follow=True))


def test_duplicates_loops_and_empty_outputs_are_dropped():
    pool = changed(outputs(8), 1, src=" SOURCE  0", hyp="output 0:")
    pool = changed(changed(pool, 2, hyp="round and round it goes " * 4), 3, hyp=" ")
    organizer = Organizer({POOL: pool}).select(drops_duplicates=True, drop_by="tng")
    assert set(keys()) in ({"0", "4", "5", "6", "7"}, {"1", "4", "5", "6", "7"})
    page = text(organizer.get(ORGANIZE + "select/"))
    for words in ("duplicates (1)", "empty outputs (1)", "flagged by tng (1)", "no more were"):
        assert words in page
    assert not Baseline.objects.exists()
    assert texts(organizer.get(PAGES + "baselines/"), "#runs .badge") == []


def test_another_detector_drops_from_the_given_score_on():
    pool = outputs(11, task="DM")
    organizer = Organizer({POOL: pool})
    assert shown_codes(organizer.start_selecting(drop_by="chrf")) == {"no-threshold"}
    organizer.select(drop_by="chrf", drop_at=50)
    kept = {str(r["id"]) for r in pool if CHRF().sentence_score(r["hyp"], [r["tgt"]]).score > 50}
    assert set(keys()) == kept
    assert 0 < len(kept) < len(pool)


def test_a_lopsided_pool_gives_a_balanced_selection_that_depends_on_the_seed_alone():
    pool = [row if row["id"] < 36 else row | {"task": "MT"} for row in outputs(150)]
    organizer, drawn = Organizer({POOL: pool}), []
    for seed in (1, 2, 1):
        organizer.select(size=24, seed=seed, balances=True)
        cells = Counter((i.inputs["task"], i.inputs["model"]) for i in Item.objects.all())
        assert list(cells.values()) == [4] * 6
        drawn.append(keys())
        discard(organizer)
    assert drawn[0] == drawn[2]
    assert set(drawn[0]) != set(drawn[1])
    assert drawn[0] != sorted(drawn[0], key=int)
    assert (project().votes_missing, project().openings.count()) == (0, 0)


def test_spreading_over_a_score_reaches_the_rare_qualities():
    pool = outputs(200, task="DM")
    pool = [row if row["id"] < 22 else row | {"hyp": row["tgt"]} for row in pool]
    Organizer({POOL: pool}).select(size=10, spread_by="chrf")
    bands = Selection.objects.get().summary["bands"]
    assert bands[-1][0] >= 178
    assert {chosen for eligible, chosen in bands if eligible} <= {1, 2}
    assert sum(int(key) < 22 for key in keys()) >= 8


def test_a_second_selection_adds_other_items_and_one_with_votes_stays():
    organizer = Organizer({POOL: outputs(10)}).select(size=6).select(size=6)
    assert sorted(map(int, keys())) == list(range(10))
    organizer.import_votes(votes({keys()[-1]: 1}))
    assert shown_codes(discard(organizer)) == {"has-votes"}
    organizer.select()
    assert "No output is left to select. Selected before: 10." in text(
        organizer.get(ORGANIZE + "select/")
    )


def test_a_selection_waits_for_its_runs_and_says_what_it_lacks():
    organizer = Organizer({POOL: outputs(5)})
    organizer.start_selecting(spread_by="nli")
    assert set(Chunk.objects.values_list("queue", flat=True)) == {"gpu"}
    advice = texts(organizer.get(ORGANIZE + "select/"), "#selections .callout.warning code")
    assert "shroom worker --queue gpu" in advice
    assert "A selection isn&#x27;t done" in text(organizer.start_selecting())
    discard(organizer)
    assert Run.objects.get().state == "cancelled"

    organizer.start_selecting(drop_by="tng")
    stop(Run.objects.latest("pk"))
    work()
    assert keys() == []
    assert 'name="retry"' in text(organizer.get(ORGANIZE + "select/"))
    for _ in range(2):
        organizer.post(f"{ORGANIZE}select/{Selection.objects.get().pk}/", {"retry": ""})
    work()
    assert len(keys()) == 5
    assert logged("gold").count("Retried a selection.") == 1
    assert logged("results") == []


def test_the_papers_selection_takes_the_patchiest_sentence_and_the_newest():
    pool = articles(1)
    pool[0]["candidate_sentences"] += ["Farmers rose on Rain.", "Ducks swam home."]
    Organizer({"pool.news.json": pool}).select(size=2, spread_by="most-abstractive")
    assert {item.key: item.inputs["sentence"] for item in Item.objects.all()} == {
        "a0-2": "Farmers rose on Rain.",
        "a0-3": "Ducks swam home.",
    }


def test_the_papers_selection_is_for_summaries_only():
    organizer = Organizer({POOL: changed(outputs(4), 2, task="Sum")})
    organizer.select(spread_by="most-abstractive")
    assert keys() == ["2"]


def test_only_detectors_that_rank_outputs_are_offered():
    form = Organizer({"pool.jsonl": answers(2)}).get(ORGANIZE + "select/").context["form"]
    offered = set(dict(form.fields["spread_by"].choices))
    assert {"tng", "chrf"} <= offered
    assert not offered & {"mark-all", "majority", "ensemble", "lexical-1", "most-abstractive"}
