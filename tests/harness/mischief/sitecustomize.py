"""With this folder on PYTHONPATH, a worker misbehaves on entries with certain probabilities."""

import os
import signal
import sys
import time
from pathlib import Path

if "serve" in sys.orig_argv:
    from shroom_scoring.predictions import scores

    honest = scores.evaluate_with_resamples

    def evaluate(*arguments, **options):
        marks, stalled = repr(arguments[2]), Path(os.environ["STALLED"])
        if "0.100666" in marks:
            os.kill(os.getpid(), signal.SIGKILL)
        if "0.100555" in marks and not stalled.exists():
            # A stall is to be in a job's own attempt, and a batch hands back a job that raises.
            assert sys._getframe(2).f_code.co_name != "_compute_batch"
            stalled.with_suffix(".draft").write_text(str(os.getpid()))
            stalled.with_suffix(".draft").rename(stalled)
            time.sleep(4)
        return honest(*arguments, **options)

    scores.evaluate_with_resamples = evaluate
