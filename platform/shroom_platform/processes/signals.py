"""How processes learn that they should end."""

import ctypes
import os
import signal
import sys
import time

SUPERVISOR = "SHROOM_SUPERVISOR_PID"
_PR_SET_PDEATHSIG = 1


class StopSignal:
    """Counts Ctrl-C, SIGTERM and SIGHUP, so that a loop can end between two rounds."""

    def __init__(self) -> None:
        self.count = 0
        signal.signal(signal.SIGINT, self._note)
        signal.signal(signal.SIGTERM, self._note)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # under nohup, it stays ignored
            signal.signal(signal.SIGHUP, self._note)

    def _note(self, *_: object) -> None:
        self.count += 1

    def wait(self, seconds: float) -> bool:
        """Sleep unless a signal has come already, and return whether the loop should stop."""
        if not self.count:
            time.sleep(seconds)
        return self.count > 0


def end_with_supervisor() -> None:
    """Have Linux stop this child of `shroom serve` when `serve` ends, even if it is killed."""
    supervisor = os.environ.pop(SUPERVISOR, None)
    if supervisor and sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
        if os.getppid() != int(supervisor):
            sys.exit(1)
