"""What organizers download or end leaves a line in the audit log."""

from tests.platform.helpers import API, PAGES, configure, set_rules, text


def lines(competition, topic):
    return [(each.who, each.what) for each in competition.events.filter(topic=topic)]


def test_a_download_of_the_contacts_is_logged(cast, competition, organizer):
    assert cast.owner.get(PAGES + "organize/contacts.csv").status_code == 404
    assert "Owls,owner" in text(organizer.get(PAGES + "organize/contacts.csv"))
    assert lines(competition, "download") == [
        ("organizer", "Downloaded the participants' contacts.")
    ]


def test_a_download_of_a_split_is_logged_only_if_it_holds_hidden_gold(competition, organizer):
    for url in ("val/model-aware", "test/model-aware?gold=false"):
        assert organizer.get(f"{API}data/{url}").status_code == 200
    assert organizer.get(PAGES + "data/test/model-aware/download?spelling=x").status_code == 400
    assert lines(competition, "download") == []
    organizer.get(API + "data/test/model-aware")
    organizer.get(PAGES + "data/test/model-aware/download")
    line = ("organizer", "Downloaded the hidden gold of test.model-aware, version 1.")
    assert lines(competition, "download") == [line, line]


def test_ending_the_extensions_of_a_closed_phase_is_logged(cast, competition):
    set_rules(closes="2021-01-01 UTC")
    owls = competition.teams.get(name="Owls")
    page = f"{PAGES}organize/teams/{owls.pk}/"
    cast.admin.act(page, "extend", phase="test", closes="2999-01-01 UTC")
    assert configure(phases=[]).changes == ['Ended the extension of "Owls" in test.']
    assert not owls.extensions.exists()
    assert configure(phases=[]).changes == []


def test_each_change_in_a_long_text_is_shown_with_its_context(competition):
    terms = " ".join(f"word{number}" for number in range(200))
    configure(terms=terms)
    [line] = configure(terms=terms.replace("word100", "not").replace(" word199", "\nfree")).changes
    assert line == (
        "Changed the settings. terms: "
        "… word96 word97 word98 word99 word100 word101 word102 word103 word104 … → "
        "… word96 word97 word98 word99 not word101 word102 word103 word104 … | "
        "… word195 word196 word197 word198 word199 → … word195 word196 word197 word198 ¶ free"
    )
