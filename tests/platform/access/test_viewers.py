"""Each gate decides for itself what a viewer gets, whatever its caller has checked."""

import pytest
from django.core.exceptions import PermissionDenied

from shroom_platform.access import gold, scores
from shroom_platform.datasets.boards import Board
from shroom_platform.datasets.models import Split
from shroom_platform.submissions.models import Entry, Score
from tests.examples import predictions
from tests.platform.helpers import set_rules


@pytest.mark.parametrize("read", [gold.gold_for, gold.dataset_for])
def test_hidden_gold_is_given_only_to_organizers(cast, organizer, read):
    val, test = (Split.objects.get(slug=s, track__slug="model-aware") for s in ("val", "test"))
    assert read(organizer.user, test)
    assert read(cast.owner.user, val)
    with pytest.raises(PermissionDenied):
        read(cast.owner.user, test)
    with pytest.raises(PermissionDenied):
        read(cast.owner.user, val, test.version)


@pytest.mark.parametrize(
    ("results", "readers"), [("public", {"owner", "admin"}), ("blind", {"admin"})]
)
def test_a_score_is_given_only_to_those_who_may_see_it(competition, cast, results, readers):
    cast.owner.scored(predictions(), phase="test", track="model-aware")
    set_rules(results=results)
    score = Score.objects.get()
    entry, names = score.entry, {score.pk: "Owls"}
    board, entries = Board(entry.phase, entry.split), Entry.objects.all()

    def who(ask):
        return {name for name in ("owner", "rival", "admin") if ask(getattr(cast, name).user)}

    assert who(lambda user: scores.view_scores(user, entry.submission)) == readers
    assert who(lambda user: scores.systems_for(user, names)) == readers
    on_board = who(lambda user: scores.systems_on(scores.view_board(user, board), names))
    assert on_board == (readers | {"rival"} if results == "public" else readers)
    assert who(lambda user: scores.score_history(user, competition, entries)) == {"admin"}
    assert who(lambda user: scores.counting_submissions(user, competition)) == {"admin"}
