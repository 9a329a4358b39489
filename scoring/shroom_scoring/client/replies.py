"""The API's replies. They are plain dicts, so a newer server's further keys pass through."""

from typing import Any, Literal, TypedDict

Metrics = dict[str, float | None]
Intervals = dict[str, list[float] | None]


class Account(TypedDict):
    name: str
    admin: bool


class ProblemReply(TypedDict):
    code: str
    message: str
    file: str
    count: int
    examples: list[str]
    options: list[str]
    fields: list[str]


class CompetitionName(TypedDict):
    slug: str
    title: str


class SplitSummary(TypedDict):
    split: str
    track: str
    items: int
    gold: bool


class BoardSummary(TypedDict):
    phase: str
    track: str
    split: str
    state: str
    results: str
    closes_at: str | None


class QuestionChoices(TypedDict):
    type: str
    choices: list[str]


class CompetitionDetails(CompetitionName):
    kind: str
    task: dict[str, Any]
    splits: list[SplitSummary]
    boards: list[BoardSummary]
    questions: dict[str, str]
    question_choices: dict[str, QuestionChoices]


class Attachment(TypedDict):
    id: int
    name: str


class Quota(TypedDict):
    """What a team may still upload to one board. None means that there is no limit."""

    phase: str
    track: str
    total_left: int | None
    today_left: int | None
    resets_at: str
    closes_at: str | None


class SubmissionEntry(TypedDict):
    phase: str
    track: str
    status: str
    metrics: Metrics | None
    intervals: Intervals | None
    signature: str | None
    error: str | None
    counts: bool | None
    chosen: bool
    excluded: Literal["void", "withdrawn", "outdated", "disqualified"] | None


class Submission(TypedDict):
    id: int
    competition: str
    status: Literal["received", "queued", "scoring", "scored", "failed"]
    team: str | None
    system: str
    description: str
    answers: dict[str, str]
    unanswered: dict[str, str]
    file_name: str
    received_at: str
    warnings: list[ProblemReply]
    entries: list[SubmissionEntry]


class SubmissionDetails(Submission):
    quota: list[Quota]


class TeamProfile(TypedDict):
    affiliation: str
    member_names: str
    paper_url: str
    code_url: str


class LeaderboardRow(TypedDict):
    rank: int | None
    team: str
    baseline: bool
    proxy: bool
    system: str
    received_at: str
    metrics: Metrics
    intervals: Intervals
    rank_range: list[int] | None
    level_with_leader: bool | None
    profile: TeamProfile


class Leaderboard(TypedDict):
    phase: str
    track: str
    hidden: bool
    published_at: str | None
    ranked_by: list[str]
    rows: list[LeaderboardRow]


class TrackResult(TypedDict):
    score: float | None
    rank: int | None


class OverallLeaderboardRow(TypedDict):
    rank: int | None
    team: str
    baseline: bool
    proxy: bool
    profile: TeamProfile
    mean: float | None
    entered: int
    tracks: dict[str, TrackResult]


class OverallLeaderboard(TypedDict):
    phase: str
    hidden: bool
    published_at: str | None
    metric: str
    overall: str
    skipped: str
    rule: str
    tracks: dict[str, str]
    rows: list[OverallLeaderboardRow]
