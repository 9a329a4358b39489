"""Store gold and predictions under their criteria's names, and no longer as SHROOM 2024's rows.

No version's hash changes, and so no signature or resample does. The files' own values weren't
stored, so labels have none until their file is imported again.
"""

import hashlib
import json
import tomllib
import zlib
from collections import defaultdict
from typing import Any

from django.db import migrations

BATCH = 500
YES = "Hallucination"
FLAGS = ("fluent", "label_src", "label_tgt")


def _label(old: dict[str, Any]) -> dict[str, Any]:
    label = {"answer": old["label"] == YES, "share": old["p(Hallucination)"]}
    if "labels" in old:
        label["votes"] = [vote == YES for vote in old["labels"]]
    if "columns" in old:
        label["columns"] = old["columns"]
    return label


def _gold(old: dict[str, Any], names: list[str]) -> dict[str, Any]:
    by_name = {names[0]: old, **old.get("criteria", {})}
    gold = {"criteria": {name: _label(by_name[name]) for name in names}}
    if flags := {flag: old[flag] for flag in FLAGS if flag in old}:
        gold["flags"] = flags
    return gold


def _convert_version(apps: Any, version: Any, names: list[str]) -> None:
    """Rewrite a version's gold, with one query for each batch of rows that have the same."""
    golds = apps.get_model("datasets", "Gold").objects
    alike = defaultdict(list)
    for pk, old in golds.filter(item__version=version).values_list("pk", "data").iterator(BATCH):
        alike[json.dumps(_gold(old, names))].append(pk)
    for gold, pks in alike.items():
        for start in range(0, len(pks), BATCH):
            golds.filter(pk__in=pks[start : start + BATCH]).update(data=json.loads(gold))
    counts = version.facet_counts
    old_fields = ["label", *(f"criteria__{name}__label" for name in names[1:])]
    moved = {n: counts.pop(old) for n, old in zip(names, old_fields, strict=True) if old in counts}
    version.facet_counts = counts | moved
    version.save(update_fields=["facet_counts"])


def _convert_entries(entries: Any, names: list[str]) -> None:
    """Rewrite predictions byte for byte as an upload stores them, so that repeats are noticed."""
    for pk in list(entries.values_list("pk", flat=True)):
        entry = entries.filter(pk=pk)
        predictions = {
            key: {name: flat[2 * place : 2 * place + 2] for place, name in enumerate(names)}
            for key, flat in json.loads(zlib.decompress(entry.get().packed)).items()
        }
        packed = zlib.compress(json.dumps(predictions, separators=(",", ":")).encode(), level=3)
        entry.update(packed=packed, digest=hashlib.sha256(packed).hexdigest())


def _convert_votes(assignments: Any, name: str) -> None:
    """Votes on entailment had their answer under "label", whatever the criterion was called."""
    for pk, vote in list(assignments.filter(vote__has_key="label").values_list("pk", "vote")):
        assignments.filter(pk=pk).update(vote={name: vote.pop("label"), **vote})


def store_by_criterion(apps: Any, schema_editor: Any) -> None:
    versions = apps.get_model("datasets", "SplitVersion").objects
    entries = apps.get_model("submissions", "Entry").objects
    assignments = apps.get_model("annotation", "Assignment").objects
    for competition in apps.get_model("competitions", "Competition").objects.all():
        task = tomllib.loads(competition.task_toml)
        if task["kind"] != "binary" or "criteria" not in task:  # without them it has no data
            continue
        names = [criterion["name"] for criterion in task["criteria"]]
        for version in versions.filter(split__track__competition=competition):
            _convert_version(apps, version, names)
        _convert_entries(entries.filter(submission__competition=competition), names)
        if len(names) == 1 and names != ["label"]:
            _convert_votes(assignments.filter(project__competition=competition), names[0])


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0002_dropped_items_and_corrections"),
        ("competitions", "0008_kind_in_task_and_default_phases"),
        ("datasets", "0003_no_staged_fingerprint"),
        ("submissions", "0003_order_of_receipt"),
    ]

    operations = [migrations.RunPython(store_by_criterion)]
