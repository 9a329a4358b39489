"""The base of the detectors that read a checkpoint's forward pass."""

from collections.abc import Sequence
from typing import Any

from shroom_scoring.kinds.examples import Example
from shroom_worker.detectors.base import Detector, Needs
from shroom_worker.detectors.context import Context
from shroom_worker.models.traces import Trace


class TraceDetector(Detector):
    """A detector that reads the checkpoint's forward pass over the given source and output."""

    needs = Needs.CHECKPOINT
    chunk_size = 128

    def read(self, example: Example, trace: Trace) -> Any:
        """Return one example's raw score from the arrays that `reads` names."""
        raise NotImplementedError

    def score(self, examples: Sequence[Example], context: Context) -> list[Any]:
        from shroom_worker.models.seq2seq import Seq2Seq
        from shroom_worker.models.tracing import trace_examples

        model = context.load(Seq2Seq)
        traces = context.once(
            f"traces of {[each.key for each in examples]}",
            lambda: trace_examples(model, examples, context.reads),
        )
        for trace in traces:
            for fallback in trace.fallbacks:
                context.count(fallback)
        return [self.read(example, trace) for example, trace in zip(examples, traces, strict=True)]
