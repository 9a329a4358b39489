"""Fuzz the file reader for cost: repeat a random part of a good file, and time the reading.

Usage: python -m benchmarks.reader_cost [ROUNDS [SEED]]
"""

import random
import sys
import time
from contextlib import suppress

from benchmarks.report import Report
from shroom_scoring import Refused
from tests.fuzzing import SPLITS, as_dataset, as_predictions, text_seeds

SMALL, LARGE = 100_000, 400_000
NOTICEABLE_SECONDS = 0.03
PIECES = [*" \t\r\n,;|\"'\\[]{}():0.-#`/é", "//", "id", "1e", "array(", '"id":', "\r\n", "label"]


def swollen(parts: tuple[str, str, str], size: int) -> bytes:
    """Repeat the middle part up to a size. A `§` in it stands for the number of the repeat."""
    head, middle, tail = parts
    repeats = (middle.replace("§", str(number)) for number in range(size // len(middle)))
    return (head + "".join(repeats) + tail).encode()


def random_parts(chance: random.Random, text: str) -> tuple[str, str, str]:
    start = chance.choice([0, *(chance.randrange(len(text)) for _ in range(5))])
    end = start + chance.choice([0, 1, 2, 5, 20, 80])
    middle = list(text[start:end])
    for _ in range(chance.randrange(0 if middle else 1, 3)):
        middle.insert(chance.randint(0, len(middle)), chance.choice([*PIECES, *"§" * 8]))
    return text[:start], "".join(middle), text[end:]


def seconds_to_read(content: bytes, kind: int, is_dataset: bool) -> float:
    start = time.process_time()
    with suppress(Refused):
        if is_dataset:
            as_dataset(content)
        else:
            as_predictions(content, SPLITS[kind])
    return time.process_time() - start


def main(rounds: int = 2_000, seed: int = 0) -> None:
    report = Report("The cost of swollen files")
    chance, seeds = random.Random(seed), list(text_seeds())
    steepest = slowest = 0.0
    for _ in range(rounds):
        text, kind, is_dataset = chance.choice(seeds)
        parts = random_parts(chance, text)
        if (small := seconds_to_read(swollen(parts, SMALL), kind, is_dataset)) > NOTICEABLE_SECONDS:
            large = seconds_to_read(swollen(parts, LARGE), kind, is_dataset)
            if large / small > 8 or large > 1:
                print(f"  {small:.2f} s, then {large:.2f} s: {parts[0][-60:]!r} + {parts[1]!r} * n")
            steepest, slowest = max(steepest, large / small), max(slowest, large)
    report.at_most("most growth in CPU time for four times the size", steepest, 8)
    report.at_most(f"most CPU time for {LARGE // 1000} KB", slowest, 2, "s")
    report.end()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
