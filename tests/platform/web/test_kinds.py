"""The `words` and `spans` kinds on the site, and the datapoint page."""

import re

import pytest

from shroom_platform.datasets.models import Split
from shroom_platform.submissions.models import Entry
from shroom_platform.teams.membership import register
from shroom_scoring import Refused
from tests.examples import WORD_PROBS, answers, changed, datapoints, span_guesses, summaries, zipped
from tests.platform.elements import texts
from tests.platform.helpers import API, PAGES, Person, load, text
from tests.scoring.forms import lines

LANGUAGES = {
    "mushroom.en-tst.v1.jsonl": lines(answers()),
    "mushroom.ar-tst.v1.jsonl": lines(answers("AR")),
}


def member(competition, name="owner"):
    person = Person(name)
    register(person.user, competition, name, accepts=True)
    return person


@pytest.mark.parametrize(
    "content",
    [
        zipped({"en-tst.jsonl": lines(span_guesses()), "x.jsonl": lines(span_guesses("AR"))}),
        lines(span_guesses() + span_guesses("AR")),
    ],
    ids=["a zip", "one file"],
)
def test_several_languages_go_up_at_once_and_each_has_its_board(content):
    owner = member(load(LANGUAGES, open=True))
    assert [entry["track"] for entry in owner.scored(content)["entries"]] == ["ar", "en"]
    assert owner.board(track="ar")[0]["metrics"]["iou"] == 1


def test_downloads_have_no_gold_and_no_unknown_field():
    owner = member(load(LANGUAGES, open=True))
    assert set(owner.json(API + "data/test/en")[0]) == {
        "id",
        "lang",
        "model_input",
        "model_output_text",
        "model_id",
    }
    load({"frank_annotations.jsonl": lines(summaries())}, "words", open=True)
    whole, one = owner.json("/api/v1/competitions/words/data/test/frank")
    assert (whole["candidate_words"], one["sentence_words"]) == (
        [["Snow", "fell."], ["Wind", "blew."]],
        ["Mice", "chase."],
    )
    assert "hallucinations" not in str([whole, one])


def test_a_competition_keeps_to_one_kind_and_gold_to_its_texts():
    load(LANGUAGES)
    with pytest.raises(Refused, match="binary data, and the task is spans"):
        load({"val.model-aware.json": datapoints()})
    with pytest.raises(Refused, match="differs in length"):
        load({"en-tst.json": changed(answers(), 1, model_output_text="Shorter")})


def test_the_datapoint_page_shades_words_and_shows_each_thing_only_to_those_who_may_see_it():
    competition = load({"frank_annotations.jsonl": lines(summaries())}, open=True)
    owner, rival, admin = (
        member(competition),
        member(competition, "rival"),
        Person("admin", admin=True),
    )
    owner.scored(changed(WORD_PROBS, 0, aligned_to=[None, [5, 9], [11, 15], [16, 20]]))
    url, own = PAGES + "data/test/frank/1/", {"system": Entry.objects.get().pk}

    def words(person, query=None):
        return re.findall(
            r'<span class="([^"]*)"\s+title="[^"]*">(\S+)</span>', text(person.get(url, query))
        )

    assert words(owner) == [
        ("shade-7", "Snow"),
        ("shade-1", "fell."),
        ("shade-1", "Wind"),
        ("shade-5", "blew."),
    ]
    assert texts(owner.get(url), ".copied#source-11") == ["Wind blew"]
    assert words(admin, own)[0] == ("shade-7 flagged extrinsic", "Snow")
    assert {classes for classes, _ in words(rival)} == {""}
    assert "extrinsic" not in text(owner.get(url)) + text(owner.get(PAGES + "data/test/frank/"))
    assert (
        rival.get(url, own).status_code
        == owner.get(PAGES + "data/test/frank/3/").status_code
        == 404
    )


def test_the_datapoint_page_keeps_hidden_spans_hidden_and_text_as_text():
    owner = member(load({"en-tst.json": answers(text="<b>Paris</b> Spain")}, open=True))
    url = PAGES + "data/test/en/1/"
    assert "&lt;b&gt;Paris&lt;/b&gt; Spain</dd>" in text(owner.get(url))
    assert 'title="0.900"' in text(Person("admin", admin=True).get(url))


def test_the_released_files_import_as_they_are(corpus):
    load({path.name: path.read_bytes() for path in corpus.glob("mu-shroom-2025/*.jsonl")}, "mu")
    load({path.name: path.read_bytes() for path in corpus.glob("cnndm-words/*")}, "words")
    sizes = {str(split): split.version.item_count for split in Split.objects.all()}
    assert len(sizes) == 14 + 10 + 2  # Mu-SHROOM test and validation, and the summaries
    assert (sizes["test.frank"], sizes["test.tlhd-cnndm"], sizes["val.en"], sizes["test.ca"]) == (
        250,
        150,
        50,
        100,
    )
