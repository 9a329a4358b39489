"""The work that every upload does takes few queries."""

from shroom_platform.datasets.boards import boards_of
from tests.examples import variant
from tests.platform.helpers import run_jobs


def test_boards_come_with_all_that_they_refer_to(competition, django_assert_num_queries):
    with django_assert_num_queries(2):
        boards = boards_of(competition)
        assert len(boards) == 4
        for board in boards:
            assert board.split.is_released()
            assert board.phase.competition == board.track.competition == competition


def test_an_upload_and_its_scoring_make_few_queries(cast, django_assert_max_num_queries):
    cast.owner.scored(variant(0))
    with django_assert_max_num_queries(22):  # four of them stand for BEGIN and COMMIT
        assert cast.owner.upload(variant(1)).status_code == 201
    with django_assert_max_num_queries(14):
        run_jobs()
