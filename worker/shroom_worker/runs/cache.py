"""Keeping the raw scores of models on disk, so that no text is scored twice.

Losing the cache loses nothing but time. It holds digests of the texts, and not the texts.
"""

import hashlib
import json
import logging
import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from importlib.metadata import distributions, version
from pathlib import Path
from typing import Any

from diskcache import Cache, JSONDisk, Timeout

from shroom_scoring.kinds.baselines import Example
from shroom_scoring.problems import refusal
from shroom_worker.detectors.base import Detector
from shroom_worker.detectors.context import Context
from shroom_worker.models.endpoint import Server, is_served

logger = logging.getLogger(__name__)

USUAL_MB = 1_000
LIBRARIES = ("torch", "transformers", "tokenizers", "sentencepiece", "spacy", "nltk")
"""The libraries whose versions can change a model's scores."""

Scorer = Callable[[Sequence[Example]], list[Any]]


def scores_through_cache(
    detector: Detector, examples: Sequence[Example], context: Context, score: Scorer
) -> list[Any]:
    """Return the examples' scores, and call `score` only for those that aren't kept.

    Fallbacks are counted for a call and not for an example. So examples that needed any are kept
    together with their counts, and are found again only together. A missing score
    isn't kept, since its cause may be mended.
    """
    keys, together = _keys(detector, examples, context)
    found = _read([together, *keys])
    for record in found.values():
        context.revisions |= record["revisions"]
    if together in found:
        context.fallbacks.update(found[together]["fallbacks"])
        return list(found[together]["scores"])
    scores = [found[key]["score"] if key in found else None for key in keys]
    if missing := [place for place, key in enumerate(keys) if key not in found]:
        before = context.fallbacks.copy()
        computed = score([examples[place] for place in missing])
        # Rounding differs between batches. Equal texts get one score, as they will next time.
        by_key = dict(zip((keys[place] for place in missing), computed, strict=True))
        for place in missing:
            scores[place] = by_key[keys[place]]
        # The keys are made again, since a model that was just downloaded only now has a revision.
        keys, together = _keys(detector, examples, context)
        shared = {"revisions": context.revisions}
        if fallbacks := context.fallbacks - before:
            if None not in scores:
                _write({together: {"scores": scores, "fallbacks": fallbacks, **shared}})
        else:
            scored = [place for place in missing if scores[place] is not None]
            _write({keys[place]: {"score": scores[place], **shared} for place in scored})
    return scores


def _keys(
    detector: Detector, examples: Sequence[Example], context: Context
) -> tuple[list[str], str]:
    """Return each example's key, and one for all of them. Keys hold all that a score depends on."""
    signature = [
        *(version("shroom-platform"), detector.name, detector.version, context.options),
        *(context.model, _runtime_of(context)),
    ]
    keys = [_digest([signature, asdict(replace(example, key=""))]) for example in examples]
    return keys, _digest(keys)


def _runtime_of(context: Context) -> list[object]:
    """Return what runs the model: a server, or this machine's weights, hardware and libraries."""
    if is_served(context.model):
        return [asdict(Server.from_environment())]
    from shroom_worker.models.runtime import fingerprint_of

    hardware = context.machine.hardware
    versions = {name: [each.version for each in distributions(name=name)] for name in LIBRARIES}
    return [fingerprint_of(context.model), hardware.device.type, hardware.precision, versions]


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _read(keys: Sequence[str]) -> dict[str, Any]:
    with _faults_logged():
        if megabytes := _size_limit():
            with _open(megabytes) as cache:
                return {key: record for key in keys if (record := cache.get(key))}
    return {}


def _write(records: dict[str, Any]) -> None:
    with _faults_logged():
        if megabytes := _size_limit():
            with _open(megabytes) as cache, cache.transact():
                for key, record in records.items():
                    cache.set(key, record)


def _size_limit() -> int:
    text = os.environ.get("SHROOM_SCORE_CACHE_MB", "").strip() or str(USUAL_MB)
    if not text.isdecimal():
        raise refusal("setting", "SHROOM_SCORE_CACHE_MB must be a whole number, or 0 for no cache.")
    return int(text)


def _open(megabytes: int) -> Cache:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "shroom", "scores")
    folder = Path(os.environ.get("SHROOM_SCORE_CACHE_DIR") or usual)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return Cache(str(folder), disk=JSONDisk, size_limit=megabytes * 2**20)


@contextmanager
def _faults_logged() -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error, Timeout) as error:
        logger.warning("The cache of scores can't be used, so the run goes without: %s", error)
