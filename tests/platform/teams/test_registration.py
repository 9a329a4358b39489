import csv
import io
import re

import pytest

from shroom_platform.accounts.models import User
from shroom_platform.mail.models import Mail
from shroom_platform.teams.membership import ensure_team, join_team
from tests.examples import codes, predictions, variant
from tests.platform.elements import outcomes, shown_codes, texts
from tests.platform.helpers import API, PAGES, Person, configure, set_rules, text
from tests.platform.web.browsing import visit

TEAM, TEAMS = PAGES + "team/", PAGES + "organize/teams/"
DATA = API + "data/val/model-aware"


@pytest.fixture
def page_of(competition):
    return lambda name: f"{TEAMS}{competition.teams.get(name=name).pk}/"


def invitation(competition, name):
    return f"{PAGES}join/{competition.teams.get(name=name).invitation}/"


def test_terms_are_accepted_before_any_data_and_recorded_as_they_read(cast, competition):
    configure(terms="First wording")
    assert cast.outsider.get(DATA).status_code == 404
    assert shown_codes(cast.outsider.post(TEAM, {"name": "Otters"})) == {"terms"}
    cast.outsider.post(TEAM, {"name": "Otters", "accepts": "on"})
    configure(terms="Second wording")
    assert cast.outsider.get(DATA).status_code == 200
    assert texts(cast.outsider.get(TEAM), "button[value=accept]")
    assert texts(cast.outsider.act(TEAM, "accept"), "button[value=accept]") == []
    assert [each.terms for each in competition.acceptances.all()] == [
        "First wording",
        "Second wording",
    ]


def test_until_approval_an_invited_person_gets_nothing_of_the_team(cast, competition):
    configure(registration="approved")
    pk = cast.owner.scored(predictions())["id"]
    cast.outsider.post(invitation(competition, "Owls"))
    urls = (DATA, f"/api/v1/submissions/{pk}")
    assert [cast.outsider.get(url).status_code for url in urls] == [404, 404]
    assert codes(cast.outsider.upload(variant(1)).json()["problems"]) == ["not-approved"]
    assert f"/submissions/{pk}" not in text(cast.outsider.get(PAGES + "submissions/"))
    member = competition.members.get(user=cast.outsider.user)
    cast.admin.post(f"{PAGES}organize/members/{member.pk}/", {"approve": ""})
    assert [cast.outsider.get(url).status_code for url in urls] == [200, 200]


def test_the_size_cap_holds_for_joining_moving_and_merging(cast, competition, page_of):
    configure(team_size=2)
    rival = competition.members.get(user=cast.rival.user).pk
    assert "no room" in text(cast.outsider.post(invitation(competition, "Owls")))
    assert "no room" in cast.admin.act(page_of("Rooks"), "move", member=rival, to="owls")
    assert "no room" in cast.admin.act(
        page_of("Rooks"), "merge", into=competition.teams.get(name="Owls").pk
    )


def test_a_rename_keeps_names_unique(cast):
    assert "is taken" in cast.rival.act(TEAM, "rename", new_name=" o W l s")
    assert outcomes(cast.rival.act(TEAM, "rename", new_name="ROOKS")) == ["success"]


def test_a_team_with_uploads_cannot_be_left_for_a_fresh_quota(cast, competition):
    cast.owner.scored(predictions())
    assert shown_codes(cast.teammate.act(TEAM, "leave")) == {"has-entries"}
    assert outcomes(cast.rival.act(TEAM, "leave")) == ["success"]
    assert [team.name for team in competition.teams.all()] == ["Owls"]


def test_merged_teams_have_one_row_and_one_quota(cast, competition, page_of):
    set_rules(total_quota=2)
    (
        cast.owner.scored(predictions(probabilities=[0.9] * 6)),
        cast.rival.scored(variant(1), system="rooks'"),
    )
    cast.admin.act(page_of("Rooks"), "merge", into=competition.teams.get(name="Owls").pk)
    assert [(row["team"], row["system"]) for row in cast.owner.board()] == [("Owls", "rooks'")]
    assert cast.rival.upload(variant(2)).status_code == 429


def test_a_moved_member_loses_the_old_teams_uploads_and_its_link(cast, competition, page_of):
    pk, link = cast.teammate.scored(predictions())["id"], invitation(competition, "Owls")
    member = competition.members.get(user=cast.teammate.user)
    visit(cast.admin, page_of("Owls")).press("Move", member=member.pk, to="Solo").confirm("Move")
    assert [cast.teammate.get(url).status_code for url in (f"/submissions/{pk}/", link)] == [
        404,
        404,
    ]
    assert cast.teammate.scored(variant(1))["team"] == "Solo"


def test_a_disqualified_team_leaves_the_board_until_it_is_reinstated(cast, page_of):
    cast.owner.scored(predictions()), cast.rival.scored(predictions(probabilities=[0.9] * 6))
    cast.admin.act(page_of("Owls"), "disqualify", reason="Two accounts")
    assert [(row["rank"], row["team"]) for row in cast.rival.board()] == [(1, "Rooks")]
    refused = cast.owner.upload(variant(1))
    assert (refused.status_code, "Two accounts" in text(refused)) == (403, True)
    cast.admin.act(page_of("Owls"), "reinstate")
    assert [row["team"] for row in cast.rival.board()] == ["Owls", "Rooks"]


def reset_link(person, name):
    found = re.search(r"/accounts/reset/[^/]+/", person.act(TEAMS, "reset", account=name))
    return found and found[0]


def test_an_organizers_reset_link_works_once_and_revokes_tokens(cast, organizer):
    link, fields = (
        reset_link(organizer, "owner"),
        dict.fromkeys(("new_password1", "new_password2"), "a long mushroom"),
    )
    assert [Person().post(link, fields).status_code for _ in range(2)] == [302, 404]
    assert User.objects.get(username="owner").check_password("a long mushroom")
    assert cast.owner.get("/api/v1/me").status_code == 401


def test_no_reset_link_opens_an_account_with_rights_elsewhere(cast, competition, organizer):
    other = configure("other", title="Other").competition
    earlier = reset_link(organizer, "rival")
    join_team(cast.rival.user, ensure_team(other, "Elsewhere"))
    other.organizers.add(cast.owner.user)
    other.annotators.create(user=cast.teammate.user)
    join_team(cast.admin.user, ensure_team(competition, "Admins"))
    for name in ("admin", "owner", "teammate", "rival", "outsider", "organizer"):
        assert reset_link(organizer, name) is None, name
    assert shown_codes(organizer.act(TEAMS, "activate", account="rival")) == {"not-yours"}
    assert Person().get(earlier).status_code == 404
    assert Person().get(reset_link(cast.admin, "rival")).status_code == 200


def test_a_preview_shows_an_organizer_what_a_participant_sees(cast, organizer):
    cast.owner.scored(predictions())
    set_rules(results="blind")
    configure(terms="Be fair")

    def sees():
        board = text(organizer.get(PAGES + "leaderboards/test/model-aware/"))
        data = text(organizer.get(PAGES + "data/test/model-aware/download"))
        return ["Owls" in board, '"label"' in data, '"hyp"' in data]

    organizer.post(PAGES + "organize/preview/")
    assert sees() == [False, False, True]
    organizer.post(PAGES + "organize/preview/", {"end": ""})
    assert sees() == [True, True, True]


@pytest.mark.parametrize(
    ("name", "page", "cell", "markdown", "latex"),
    [
        ("=1+1", "=1+1", "'=1+1", "=1+1", "=1+1"),
        (
            "<b>x</b>",
            "&lt;b&gt;x&lt;/b&gt;",
            "<b>x</b>",
            "&lt;b&gt;x&lt;/b&gt;",
            r"\textless{}b\textgreater{}x\textless{}/b\textgreater{}",
        ),
        ("a_b & 100%", "a_b &amp; 100%", "a_b & 100%", r"a\_b &amp; 100%", r"a\_b \& 100\%"),
        (
            r"a|[b](c)\d",
            r"a|[b](c)\d",
            r"a|[b](c)\d",
            r"a\|\[b\]\(c\)\\d",
            r"a\textbar{}{[}b](c)\textbackslash{}d",
        ),
    ],
)
def test_a_teams_name_stays_text(cast, page_of, settings, name, page, cell, markdown, latex):
    settings.SENDS_EMAIL = True
    User.objects.filter(username="owner").update(email="owner@example.org")
    pk = cast.owner.scored(predictions())["id"]
    cast.owner.act(TEAM, "rename", new_name=name)
    board = PAGES + "leaderboards/test/model-aware"
    for url in (board + "/", TEAMS, page_of(name), PAGES + "organize/log/", f"/submissions/{pk}/"):
        shown = text(cast.admin.get(url))
        assert page in shown, url
        assert "<b>" not in shown, url
    for url in (board + ".csv", PAGES + "organize/contacts.csv"):
        rows = csv.DictReader(io.StringIO(text(cast.admin.get(url)).lstrip("\ufeff")))
        assert cell in [row["team"] for row in rows]
    assert f"| 1 | {markdown} |" in text(cast.admin.get(board + ".md"))
    assert f"\n1 & {latex} & " in text(cast.admin.get(board + ".tex"))
    cast.admin.act(f"/submissions/{pk}/", "void", reason="Late")
    assert Mail.objects.get().body.startswith(f"To the team {name}:")
