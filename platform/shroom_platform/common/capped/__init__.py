"""Processes that read users' files, or run a task's own metric, under caps on memory and CPU time.

`pool` hands them work, and `child` is what they run. They are plain subprocesses, because the
pools of `multiprocessing` can't be started from a worker, import the whole command again, and
fail all their work when one process dies.
"""
