"""How much a team may still upload."""

import math
import time
from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.db import transaction
from django.db.models import Count, Q
from django.db.models.functions import Length

from shroom_platform.common.times import Moment, day_around
from shroom_platform.competitions.models import USUAL_STORAGE_MB
from shroom_platform.datasets.boards import Board
from shroom_platform.submissions.models import Entry, Upload
from shroom_platform.teams.models import Team
from shroom_scoring.limits import MEGABYTE
from shroom_scoring.problems import Problem, Refused

RATE_SECONDS = 60


@dataclass(frozen=True)
class Allowance:
    """How many uploads a team has left on one board. None means that there is no limit."""

    board: Board
    total_left: int | None
    today_left: int | None
    resets: Moment

    @property
    def problem(self) -> Problem | None:
        """Return the reason to refuse another upload, or None if the team may send one."""
        phase, track = self.board.phase, self.board.track
        if self.total_left == 0:
            used = f"all its uploads for the {phase} phase ({phase.total_quota})."
        elif self.today_left == 0:
            used = f"its uploads for the day ({phase.daily_quota}), until {self.resets.in_words}."
        else:
            return None
        return Problem(code="quota", text=f"On the track {track}, the team has used {used}")


def allowance(team: Team, board: Board, moment: datetime) -> Allowance:
    """Return what the team has left on the board. To act on it, hold the competition's lock."""
    phase = board.phase
    start, end = day_around(moment, phase.zone)
    resets = Moment(end, phase.zone)
    if not phase.total_quota and not phase.daily_quota:
        return Allowance(board, None, None, resets)
    entries = Entry.objects.charged().filter(submission__team=team, phase=phase, split=board.split)
    that_day = Q(submission__received_at__gte=start, submission__received_at__lt=end)
    used = entries.aggregate(total=Count("pk"), today=Count("pk", filter=that_day))
    return Allowance(
        board,
        _left_of(phase.total_quota, used["total"]),
        _left_of(phase.daily_quota, used["today"]),
        resets,
    )


def _left_of(quota: int | None, used: int) -> int | None:
    return None if quota is None else max(quota - used, 0)


def refuse_if_spent(team: Team, boards: list[Board], moment: datetime) -> None:
    """Raise `Refused` if the team has no uploads left on one of the boards."""
    allowances = [allowance(team, board, moment) for board in boards]
    if problems := [each.problem for each in allowances if each.problem]:
        raise Refused(*problems)


def refuse_if_out_of_room(team: Team, size: int) -> None:
    """Raise `Refused` if this many more stored bytes would take the team past its limit.

    Withdrawn and voided uploads count too, as their files are kept.
    """
    limit = team.competition.team_storage_mb or USUAL_STORAGE_MB
    uploads = Upload.objects.filter(submission__team=team)
    used = sum(uploads.values_list(Length("packed"), flat=True))
    if used + size > limit * MEGABYTE:
        text = (
            f"A team's files may take {limit:,} MB. Yours take {used / MEGABYTE:,.1f} MB, and this "
            f"one {size / MEGABYTE:,.1f} MB. Send only the predictions, or ask an organizer to "
            "raise the limit."
        )
        raise Refused(Problem(code="quota", text=text))


@transaction.atomic
def count_attempt(team: Team) -> None:
    """Count an upload, good or bad, and refuse it if the team has sent too many in a minute.

    This limit keeps the site responsive.
    """
    locked = Team.objects.select_for_update(no_key=True).filter(pk=team.pk)
    times = locked.values_list("upload_times", flat=True).first() or []
    now = time.time()
    recent = [each for each in times if now - RATE_SECONDS < each <= now]
    if len(recent) >= settings.UPLOADS_PER_MINUTE:
        wait = math.ceil(recent[0] + RATE_SECONDS - now)
        text = f"A team may send {settings.UPLOADS_PER_MINUTE} uploads a minute. Wait {wait} s."
        raise Refused(Problem(code="rate", text=text))
    Team.objects.filter(pk=team.pk).update(upload_times=[*recent, now])
