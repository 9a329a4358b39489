from shroom_platform.baselines.models import Chunk, Run
from shroom_platform.baselines.runs import start_runs, stop
from shroom_platform.operations.health import queue_of
from shroom_worker.detectors.registry import detector_named
from shroom_worker.runs.choices import RunChoices


def counts(model):
    queue = queue_of(model)
    return queue.waiting, queue.running


def test_runs_that_wait_for_a_worker_are_counted_and_cancelled_ones_are_not(competition):
    runs, _ = start_runs(competition, [detector_named("chrf"), detector_named("tng")], RunChoices())
    chunks = Chunk.objects.count()
    assert (counts(Run), counts(Chunk)) == ((4, 0), (chunks, 0))
    runs[0].chunks.update(state="running")
    stop(runs[1])
    begun, stopped = (run.chunks.count() for run in runs[:2])
    assert (counts(Run), counts(Chunk)) == ((2, 1), (chunks - begun - stopped, begun))
