"""A prepared query gives what the same query gives when Django builds it anew."""

from shroom_platform.common.prepared import prepared
from shroom_platform.datasets.boards import boards_of
from shroom_platform.datasets.models import Split
from tests.examples import variant
from tests.platform.helpers import run_jobs


def splits(track, slug):
    found = Split.objects.filter(slug=slug, track__slug=track, current__has_gold=True)
    return found.select_related("current", "track__competition")


def test_it_is_built_once_and_each_call_has_its_own_arguments_and_rows(competition):
    built = []
    quick = prepared(lambda *arguments: built.append(1) or splits(*arguments))

    def seen(rows):
        return [(s.pk, s.version.facet_counts, s.track.competition.created_at) for s in rows]

    for arguments in [("model-aware", "val"), ("model-agnostic", "test"), ("%s", "' OR 1 --")]:
        assert seen(quick(*arguments)) == seen(splits(*arguments))
    assert len(built) == 1
    assert quick("model-aware", "val")[0] is not quick("model-aware", "val")[0]


def test_boards_come_with_all_that_they_refer_to(competition, django_assert_num_queries):
    with django_assert_num_queries(2):
        for board in boards_of(competition):
            assert board.split.is_released()
            assert board.phase.competition == board.track.competition == competition


def test_an_upload_and_its_scoring_make_few_queries(cast, django_assert_max_num_queries):
    cast.owner.scored(variant(0))
    with django_assert_max_num_queries(26):  # four of them stand for BEGIN and COMMIT
        assert cast.owner.upload(variant(1)).status_code == 201
    with django_assert_max_num_queries(15):
        run_jobs()
