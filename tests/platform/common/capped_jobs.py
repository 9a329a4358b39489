"""Functions for a capped process to run. They can't live in a module that imports Django."""

import os
import re
import sys
import threading

import jiter

from shroom_platform.common.capped.child import caps
from shroom_scoring import Limits

HOARD = []


def report(kept):
    print("A plug-in prints this.")
    return os.getpid(), kept, "django" in sys.modules


def allocate(kept, megabytes):
    with caps(Limits(check_mb=20)):
        return len(bytearray(megabytes * 2**20))


def spin(kept):
    with caps(Limits(check_seconds=0.1)):
        re.fullmatch("(a+)+b", "a" * 60)


def hang(kept):
    with caps(Limits(check_seconds=0.01)):
        threading.Event().wait()


def parse(kept, json):
    with caps(Limits(check_mb=20)):
        return len(jiter.from_json(json))


def hoard_and_fail(kept, content):
    HOARD.append(bytearray(content))
    raise MemoryError


def fail(kept):
    return 1 / 0
