"""The API's replies, as the client returns them and as the site's routes declare them.

They are plain dicts, so a newer server's further keys pass through. The site validates its replies
against them with pydantic, and builds its OpenAPI document from them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal, NotRequired

from typing_extensions import TypedDict  # pydantic refuses the standard one before Python 3.12


@dataclass(frozen=True)
class _CheckedAs:
    """Gives pydantic a stricter type for a value than the one that JSON leaves it with."""

    type: Any

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return handler.generate_schema(self.type)


@dataclass(frozen=True)
class _About:
    """Describes a field in the OpenAPI document. The client itself never imports pydantic."""

    text: str

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        return {**handler(schema), "description": self.text}


Time = Annotated[str, _CheckedAs(datetime)]
Metrics = dict[str, float | None]
Intervals = Mapping[str, Annotated[Sequence[float], _CheckedAs(tuple[float, float])] | None]
RankRange = Annotated[Sequence[int], _CheckedAs(tuple[int, int])]
Status = Literal["received", "queued", "scoring", "scored", "failed"]
PartName = Annotated[str, _About("What the scores cover: `public`, `private` or `whole`.")]
PublicRank = Annotated[int | None, _About("Its rank on the public part, if this is another part.")]
Exclusion = Literal["void", "withdrawn", "outdated", "disqualified"]


class Page(TypedDict):
    next_page: Annotated[int | None, _About("The `page` to ask for next. Null on the last one.")]


class Problem(TypedDict):
    code: str
    message: str
    file: str
    count: Annotated[int, _About("How many rows it concerns, or 0 if it is not about rows.")]
    examples: Annotated[list[str], _About("The first few of those rows.")]
    options: Annotated[list[str], _About("The request's fields that would settle it.")]
    fields: Annotated[list[str], _About("The file's fields, where one has to be picked.")]


class Refusal(TypedDict):
    problems: list[Problem]


class Account(TypedDict):
    name: str
    admin: bool


class CompetitionName(TypedDict):
    slug: str
    title: str


class CompetitionList(Page):
    competitions: list[CompetitionName]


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
    closes_at: Annotated[Time | None, _About("The first instant that is too late.")]


class QuestionChoices(TypedDict):
    type: Annotated[str, _About("`yes-no`, `single-choice` or `multiple-choice`.")]
    choices: Annotated[list[str], _About("In an answer, put semicolons between several.")]


class CompetitionDetails(CompetitionName):
    kind: str
    task: Annotated[dict[str, Any], _About("Its task, with the keys of a task file.")]
    phases: Annotated[list[dict[str, Any]], _About("With the keys of a competition file.")]
    splits: list[SplitSummary]
    boards: list[BoardSummary]
    questions: Annotated[dict[str, str], _About("By the names that an upload's `answers` use.")]
    question_choices: Annotated[
        dict[str, QuestionChoices],
        _About("For each of the questions that doesn't take just any text."),
    ]


class Attachment(TypedDict):
    id: int
    name: str


class AttachmentList(Page):
    files: list[Attachment]


class Quota(TypedDict):
    phase: str
    track: str
    total_left: Annotated[int | None, _About("Null if there is no limit.")]
    today_left: Annotated[int | None, _About("Null if there is no daily limit.")]
    resets_at: Annotated[Time, _About("When the next day begins.")]
    closes_at: Annotated[Time | None, _About("Your team's deadline, with any extension.")]


class QuotaList(TypedDict):
    quota: list[Quota]


class PartScore(TypedDict):
    items: Annotated[int, _About("How many datapoints it covers.")]
    metrics: Metrics
    intervals: Intervals
    signature: str


class SubmissionEntry(TypedDict):
    phase: str
    track: str
    status: str
    metrics: Annotated[Metrics | None, _About("Null until it is scored, and while it is hidden.")]
    intervals: Annotated[Intervals | None, _About("Each metric's, at 95%.")]
    signature: str | None
    part: PartName | None
    parts: Annotated[dict[str, PartScore], _About("Its score on each part that you may see.")]
    error: str | None
    counts: Annotated[bool | None, _About("Whether it is on the board. Null while that is hidden.")]
    chosen: Annotated[bool, _About("Whether it counts because your team chose it.")]
    excluded: Exclusion | None


class Submission(TypedDict):
    id: int
    competition: str
    status: Status
    team: str | None
    system: str
    description: str
    answers: dict[str, str]
    unanswered: Annotated[dict[str, str], _About("The open questions, by their names.")]
    file_name: str
    received_at: Time
    warnings: list[Problem]
    entries: list[SubmissionEntry]


class SubmissionDetails(Submission):
    quota: Annotated[list[Quota], _About("What its team has left on each of its boards.")]


class SubmissionList(Page):
    submissions: list[Submission]


class TeamProfile(TypedDict):
    """What the team says about itself now, even on a published board. Each text may be empty."""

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
    received_at: Time
    metrics: Metrics
    intervals: Annotated[Intervals, _About("Each metric's 95% interval.")]
    rank_range: Annotated[RankRange | None, _About("The ranks that it could hold.")]
    level_with_leader: Annotated[
        bool | None, _About("Whether it can't be told apart from the leader. True for the leader.")
    ]
    profile: TeamProfile
    public_rank: PublicRank
    public_metrics: Metrics | None


class Leaderboard(TypedDict):
    phase: str
    track: str
    hidden: Annotated[bool, _About("If so, it has at most your own row, with no rank.")]
    published_at: Annotated[Time | None, _About("Set if these are the official results.")]
    ranked_by: list[str]
    part: PartName
    items: Annotated[int | None, _About("How many datapoints that is. Null if it has no rows.")]
    rows: list[LeaderboardRow]


class TrackResult(TypedDict):
    score: float | None
    rank: int | None


class OverallLeaderboardRow(TypedDict):
    rank: Annotated[int | None, _About("Null for a baseline, and where the rule gives none.")]
    team: str
    baseline: bool
    proxy: bool
    profile: TeamProfile
    public_rank: PublicRank
    mean: Annotated[float | None, _About("Its mean score or mean rank.")]
    entered: int
    tracks: Annotated[dict[str, TrackResult], _About("Its results on the tracks it entered.")]


class OverallLeaderboard(TypedDict):
    phase: str
    hidden: Annotated[bool, _About("If so, it has at most your own row, with no ranks.")]
    published_at: Annotated[Time | None, _About("Set if these are the official results.")]
    part: PartName
    metric: Annotated[str, _About("The metric that the scores are in.")]
    overall: Annotated[str, _About("`mean-score` or `mean-rank`.")]
    skipped: Annotated[str, _About("`unranked`, `ignored`, `zero` or `last`.")]
    rule: Annotated[str, _About("Those two settings in words.")]
    tracks: Annotated[dict[str, str], _About("Each track's name, by its short name.")]
    rows: list[OverallLeaderboardRow]


class PlanPreview(TypedDict):
    title: str
    headings: list[str]
    rows: list[list[str]]


class Plan(TypedDict):
    """What a change did or, in a dry run, would do."""

    changes: list[str]
    consequences: Annotated[list[Problem], _About("What follows from it, and needs confirming.")]
    warnings: list[Problem]
    previews: Annotated[list[PlanPreview], _About("Only for a change that isn't saved yet.")]
    needs_confirming: bool
    digest: Annotated[str, _About("Send it back to confirm this plan and no other.")]


class CompetitionPlan(Plan):
    competition: str


class ImportPlan(CompetitionPlan):
    splits: Annotated[list[dict[str, Any]], _About("What happens to each split.")]
    images: NotRequired[Annotated[dict[str, int], _About("How many were `found`, and are `new`.")]]


class Report(TypedDict):
    id: int
    state: Annotated[str, _About("`waiting`, `running`, `done` or `failed`.")]
    error: str
    hidden: Annotated[list[str], _About("What it reveals that isn't public.")]
    warning: Annotated[str, _About("The same as a sentence, or empty.")]
