"""What `benchmarks.gaming` does inside its site. Import it once Django is set up."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.utils import timezone

from shroom_platform.access.gold import public_keys
from shroom_platform.access.permissions import OPERATOR
from shroom_platform.access.submissions import SubmissionView
from shroom_platform.accounts.users import add_user
from shroom_platform.boards.models import Rescoring
from shroom_platform.boards.scores import compute_score, recompute_score
from shroom_platform.boards.view import BoardView
from shroom_platform.common.compression import NamedFile
from shroom_platform.datasets.boards import Board, boards_of
from shroom_platform.jobs import lifecycle
from shroom_platform.organizing.competition_file import apply_file
from shroom_platform.organizing.imports.plans import plan_import
from shroom_platform.organizing.imports.reader import read_import
from shroom_platform.organizing.imports.splits import ImportChoices
from shroom_platform.organizing.phases import close_phase
from shroom_platform.organizing.results import publish
from shroom_platform.reports.systems import best_systems, stored_predictions
from shroom_platform.submissions.models import Score, Submission
from shroom_platform.submissions.uploads import IncomingUpload, accept_upload
from shroom_platform.teams.membership import ensure_team, join_team
from shroom_scoring.uncertainty.resamples import Metrics


def open_board(slug: str, gold: Path, phase: str) -> Board:
    """Import the gold with `--open`, and apply a file with this one phase."""
    importing = read_import(
        [NamedFile(gold.name, gold.read_bytes())], ImportChoices(slug, open=True)
    )
    competition = plan_import(importing).apply()
    apply_file(NamedFile("rules.toml", f'slug = "{slug}"\n[[phases]]\n{phase}'.encode()), None)
    [board] = boards_of(competition)
    return board


def sender(board: Board, name: str) -> Callable[[list[Any]], Metrics | None]:
    """Make a team, and return a function that uploads for it and gives the scores that it sees."""
    competition = board.track.competition
    user, team = add_user(f"{competition.slug}-{name}"), ensure_team(competition, name)
    join_team(user, team)

    def send(run: list[Any]) -> Metrics | None:
        file = NamedFile(f"{board.split}.json", json.dumps(run).encode())
        sent = accept_upload(competition, team, user, IncomingUpload(file, timezone.now()))
        for pk in Score.objects.filter(state="waiting").values_list("pk", flat=True):
            lifecycle.run(Score, pk, compute_score)
        scored = Submission.objects.with_entries().get(pk=sent.pk)
        return SubmissionView.for_viewer(user, scored).entries[0].metrics

    return send


def published(board: Board) -> Board:
    """Score the other parts, close the phase and publish it."""
    for pk in Rescoring.objects.filter(state="waiting").values_list("pk", flat=True):
        lifecycle.run(Rescoring, pk, recompute_score)
    admin = add_user(f"{board.track.competition.slug}-admin", admin=True)
    close_phase(board.phase, admin)
    publish(board.phase, admin)
    return board


def count_changed(official: BoardView, first: str, second: str) -> int:
    """Count the deciding datapoints on which two teams' counting entries have different labels."""
    runs = {each.name: stored_predictions(each) for each in best_systems(official)}
    shown = public_keys(OPERATOR, official.board) if official.other_part else set()

    def labels(name: str) -> list[object]:
        deciding = (row for key, row in runs[name].items() if key not in shown)
        return [label for row in deciding for label, _ in row.values()]

    return sum(one != other for one, other in zip(labels(first), labels(second), strict=True))
