"""Two detectors that look at where the checkpoint's last decoder layer attends."""

from shroom_scoring.kinds.examples import Example
from shroom_worker.detectors.tracing import TraceDetector
from shroom_worker.models.traces import LAST_ATTENTION, Trace

IGNORED_BELOW = 0.2


class IgnoredSource(TraceDetector):
    name = "attn-ign-src"
    version = f"1,layer=last,heads=mean,below={IGNORED_BELOW}"
    method = (
        "The share of source tokens whose attention from the last decoder layer, summed over the "
        "output's steps, is under 0.2. From Guerreiro, Voita and Martins (2023)."
    )
    reads = frozenset({LAST_ATTENTION})

    def read(self, example: Example, trace: Trace) -> float | None:
        own_tokens = slice(trace.source.first, trace.source.end)
        received = trace.arrays[LAST_ATTENTION].sum(axis=0)[own_tokens]
        return float((received < IGNORED_BELOW).mean()) if received.size else None


class AttentionToEnd(TraceDetector):
    name = "attn-to-eos"
    version = "1,layer=last,heads=mean"
    method = (
        "The last decoder layer's mean attention on the source's end token, which says nothing of "
        "its content. From Guerreiro, Voita and Martins (2023)."
    )
    reads = frozenset({LAST_ATTENTION})

    def read(self, example: Example, trace: Trace) -> float:
        return float(trace.arrays[LAST_ATTENTION][:, trace.source.end].mean())


DETECTORS = [IgnoredSource(), AttentionToEnd()]
