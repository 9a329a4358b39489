"""Starting the `shroom` command by a fork, from a process that has imported the site.

Imports are most of what a short command costs. A forked command is still a process of its own,
which reads its own settings and opens its database.
"""

import gc
import multiprocessing
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload([__name__, "tests.harness.preloaded"])


class Forked:
    """A running command, with the part of `subprocess.Popen`'s interface that a site uses."""

    def __init__(
        self,
        arguments: Sequence[str],
        env: Mapping[str, str],
        cwd: Path,
        streams: Sequence[Path],
    ) -> None:
        """Start the command. `streams` are the files of its input, its output and its errors."""
        self._process = _CONTEXT.Process(target=_run_command, args=(arguments, env, cwd, streams))
        self._process.start()
        self.pid = self._process.pid

    def poll(self) -> int | None:
        return self._process.exitcode

    def terminate(self) -> None:
        self._process.terminate()

    def wait(self, timeout: float) -> int:
        """Return the exit status. A command that takes longer than `timeout` is killed."""
        self._process.join(timeout)
        if self._process.exitcode is None:
            self._process.kill()
            raise TimeoutError(f"Process {self.pid} was still running after {timeout} s")
        return self._process.exitcode


def _run_command(
    arguments: Sequence[str], env: Mapping[str, str], cwd: Path, streams: Sequence[Path]
) -> None:
    from shroom_platform.cli import main
    from tests.harness.preloaded import forget_settings

    gc.freeze()  # searching the preloaded objects for garbage would copy all of their memory
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    for descriptor, (path, mode) in enumerate(zip(streams, ("rb", "ab", "ab"), strict=True)):
        with path.open(mode) as file:
            os.dup2(file.fileno(), descriptor)
    sys.stdin = os.fdopen(0)
    sys.argv = ["shroom", *arguments]
    forget_settings()
    main()
