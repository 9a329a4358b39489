"""How far selections have come, for the organizers' page."""

from dataclasses import dataclass

from shroom_platform.annotation.criteria import Criteria
from shroom_platform.annotation.models import Project, Selection
from shroom_platform.annotation.selecting import has_votes
from shroom_platform.baselines.dispatch import UNDER_WAY
from shroom_platform.baselines.models import Chunk, Worker
from shroom_platform.baselines.progress import Progress, progress_of
from shroom_platform.jobs.models import State
from shroom_worker.transport.app import CPU


@dataclass(frozen=True)
class SelectionProgress:
    """How far one selection has come. `done` and `total` count the scores that it needs."""

    selection: Selection
    criteria: Criteria
    status: str
    done: int
    total: int
    errors: list[str]
    queues_without_worker: list[str]
    has_votes: bool

    @property
    def is_running(self) -> bool:
        return self.status == State.RUNNING


def progress_of_selections(project: Project) -> list[SelectionProgress]:
    """Return the progress of each of the project's selections, newest first."""
    return [_progress(selection) for selection in project.selections.order_by("-pk")]


def _progress(selection: Selection) -> SelectionProgress:
    runs = [] if selection.state == State.DONE else progress_of(selection.runs.all())
    status = _status(selection, runs)
    errors = [selection.error, *(error for run in runs for error in run.errors)]
    return SelectionProgress(
        selection=selection,
        criteria=Criteria(**selection.choices),
        status=status,
        done=sum(run.done for run in runs),
        total=sum(run.total for run in runs),
        errors=list(dict.fromkeys(filter(None, errors))),
        queues_without_worker=_queues_without_worker(selection) if status == State.RUNNING else [],
        has_votes=has_votes(selection),
    )


def _status(selection: Selection, runs: list[Progress]) -> str:
    if any(not run.is_under_way and run.status != State.DONE for run in runs):
        return State.FAILED
    return State.RUNNING if selection.state in UNDER_WAY else selection.state


def _queues_without_worker(selection: Selection) -> list[str]:
    """Return the queues that the selection still needs, and on which nobody is listening."""
    chunks = Chunk.objects.filter(run__in=selection.runs.all()).exclude(state=State.DONE)
    needed = {CPU, *chunks.values_list("queue", flat=True)}
    return sorted(queue for queue in needed if not Worker.objects.names_on(queue))
