"""How processes learn that they should end."""

import ctypes
import os
import signal
import sys
import time

SUPERVISOR = "SHROOM_SUPERVISOR_PID"
_PR_SET_PDEATHSIG = 1


class StopSignal:
    """Notes Ctrl-C, SIGTERM and SIGHUP, so that a loop can end between two rounds."""

    def __init__(self) -> None:
        self.count = 0
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                signal.signal(number, self._note)

    def _note(self, *_: object) -> None:
        self.count += 1

    def wait(self, seconds: float) -> bool:
        """Sleep, and say whether to stop."""
        if not self.count:
            time.sleep(seconds)
        return self.count > 0


def end_with_supervisor() -> None:
    """On Linux, a child of `shroom serve` is told to stop even if `serve` is killed outright."""
    supervisor = os.environ.pop(SUPERVISOR, None)
    if supervisor and sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
        if os.getppid() != int(supervisor):
            sys.exit(1)
