"""A detector that takes the checkpoint's confidence in its own output."""

from shroom_scoring.kinds.examples import Example
from shroom_worker.detectors.tracing import TraceDetector
from shroom_worker.models.traces import LOG_PROBS, Trace


class SequenceLogProbability(TraceDetector):
    name = "seq-logprob"
    method = (
        "The checkpoint's mean log-probability of the output's tokens, the end token included. "
        "Low confidence is suspicious. From Guerreiro, Voita and Martins (2023)."
    )
    suspicious = "low"
    reads = frozenset({LOG_PROBS})

    def read(self, example: Example, trace: Trace) -> float:
        return float(trace.arrays[LOG_PROBS].mean())


DETECTORS = [SequenceLogProbability()]
