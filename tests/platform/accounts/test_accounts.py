import re

import pytest
from django.test import Client

from shroom_platform.accounts.models import Token, User
from shroom_platform.accounts.users import add_user
from shroom_platform.demo import set_up_demo
from shroom_platform.teams.membership import team_of
from shroom_scoring import Refused
from tests.examples import datapoints
from tests.platform.elements import shown_codes
from tests.platform.helpers import API, PAGES, configure, load, text


def test_a_token_is_shown_once_stored_as_a_hash_and_can_be_revoked(cast):
    secret = re.search(r"shroom_[\w-]{40,}", text(cast.owner.post("/accounts/", {"name": "x"})))[0]
    holder = Client(headers={"Authorization": f"Bearer {secret}"})
    assert holder.get("/api/v1/me").json()["name"] == "owner"
    assert secret not in text(cast.owner.get("/accounts/")) + str(list(Token.objects.values()))
    revoke = f"/accounts/tokens/{Token.objects.get(name='x').pk}/revoke/"
    assert cast.rival.post(revoke).status_code == 404
    cast.owner.post(revoke)
    for url in ("/api/v1/me", API + "leaderboards/test/model-aware"):
        assert holder.get(url).json()["problems"][0]["code"] == "unauthorized"


def test_a_session_cookie_is_no_key_to_the_api(cast):
    browser = Client()
    browser.force_login(cast.admin.user)
    assert browser.get(API + "data/test/model-aware").status_code == 401


@pytest.mark.parametrize("name", ["owls", " O w l s", "Ow\u200bls", "Ｏwls"])
def test_a_team_name_is_taken_whatever_its_case_and_spacing(cast, name):
    assert "is taken" in text(cast.outsider.post(PAGES + "team/", {"name": name}))


def test_a_person_joins_one_team_by_its_link(cast, competition):
    link = re.search(r"/competitions/task/join/\S+/(?=<)", text(cast.owner.get(PAGES + "team/")))[0]
    cast.outsider.post(link)
    assert team_of(cast.outsider.user, competition).name == "Owls"
    assert shown_codes(cast.rival.post(link)) == {"has-team"}
    cast.rival.post(PAGES + "team/", {"name": "Second"})
    assert competition.teams.count() == 2


@pytest.mark.parametrize("url", ["/import/", PAGES + "organize/"])
def test_admin_pages_are_for_admins(cast, url):
    people = (cast.anonymous, cast.owner, cast.admin)
    assert [person.get(url).status_code for person in people] == [302, 404, 200]


def test_an_organizers_markdown_is_rendered_without_scripts(cast):
    configure(description="**bold** <script>x</script> [a](javascript:x)")
    assert "<strong>bold</strong> &lt;script&gt;x&lt;/script&gt; [a](" in text(
        cast.anonymous.get(PAGES)
    )


def test_the_demo_is_added_once_and_its_logins_are_new_each_time():
    first, second = set_up_demo(), set_up_demo()
    assert not set(first[1:4]) & set(second[1:4])
    assert User.objects.get(username="demo-admin").check_password(second[1].split()[1])
    splits = Client().get("/api/v1/competitions/demo").json()["splits"]
    assert sum(split["items"] for split in splits) == 160
    assert "model-written and model-labelled" in text(Client().get("/competitions/demo/data/"))


def test_the_demo_never_takes_over_a_real_account_or_competition():
    add_user("demo-admin")
    with pytest.raises(Refused, match="already an account"):
        set_up_demo()
    load({"val.model-aware.json": datapoints()}, "demo")
    with pytest.raises(Refused, match="real competition"):
        set_up_demo()


def test_the_api_docs_name_each_refusal_and_say_where_a_token_is_optional(cast):
    parts = {"slug": "task", "phase": "test", "split": "test", "track": "model-aware", "id": 1}
    paths = cast.anonymous.json("/api/v1/openapi.json")["paths"]
    operations = [(path, *operation) for path in paths for operation in paths[path].items()]
    assert {method for _, method, _ in operations} >= {"get", "post"}
    for path, method, described in operations:
        send = getattr(cast.anonymous, method)
        is_open = send(path.format(**parts)).status_code == 200
        assert ({} in described["security"]) == is_open, path
        for reply in (
            send(path.format(**parts), headers={"Authorization": "Bearer wrong"}),
            getattr(cast.owner, method)(path.format(**parts | {"slug": "none"})),
        ):
            assert str(reply.status_code) in described["responses"], path
