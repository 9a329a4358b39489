"""Join inputs and gold that arrive in separate files, in either order."""

from dataclasses import replace

from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.datapoints import Datapoint, Fields
from shroom_scoring.kinds.outputs.criteria import has_own_values
from shroom_scoring.kinds.outputs.kind import Outputs
from shroom_scoring.problems import Findings, quote, shorten


def merge(old: Dataset, new: Dataset, findings: Findings) -> Dataset:
    """Join a new file to a loaded split by key.

    A file with gold leaves the loaded texts as they are, and a file without gold keeps the loaded
    gold.
    """
    if not _same_items(old, new, findings):
        return old
    _check_for_wrong_file(old, new, findings)
    keeps_inputs = new.has_gold and old.has_texts
    outcome = "the loaded text is kept" if keeps_inputs else "the file's text replaces it"
    items = []
    for stored in old.items:
        given = new.items[new.positions[stored.key]]
        winner, loser = (stored, given) if keeps_inputs else (given, stored)
        for field in _differing(winner.inputs, loser.inputs):
            text = f'Rows whose "{old.kind.columns[field]}" differs from the one loaded; {outcome}'
            findings.warn("texts-differ", text, _name(old, stored))
        inputs = loser.inputs | {
            k: v for k, v in winner.inputs.items() if v != "" or k not in loser.inputs
        }
        extra = (stored.extra or {}) | (given.extra or {})
        gold = given.gold or stored.gold
        if gold and (old.has_texts or new.has_texts):
            gold = old.kind.checked_gold(gold, inputs, _name(old, stored), findings)
        if given.gold and gold and stored.gold and not same_gold(old.kind, gold, stored.gold):
            findings.warn("gold-differs", "Rows whose gold changes", _name(old, stored))
        items.append(Datapoint(stored.key, inputs, gold, extra or None))
    return Dataset(old.kind, items)


def _check_for_wrong_file(old: Dataset, new: Dataset, findings: Findings) -> None:
    """Record faults if the file has the split's ids but seems to be the wrong one.

    Predictions have the same fields as gold, and a file with shifted ids still has all the ids.
    """
    kind = old.kind
    pairs = [(stored, new.items[new.positions[stored.key]]) for stored in old.items]
    has_votes = kind.schema.has_votes
    if any(a.gold and b.gold and has_votes(a.gold) and not has_votes(b.gold) for a, b in pairs):
        text = "Its labels lack the votes that the loaded gold has. Is it a predictions file?"
        findings.fault(
            "loses-votes", f"{text} If not, it can replace the split.", options=("replace",)
        )
    if (old.has_gold or new.has_gold) and old.has_texts and new.has_texts:
        for stored, given in pairs:
            if kind.size(stored.inputs) != kind.size(given.inputs):
                text = "Rows whose output differs in length from the one loaded, as its gold can't"
                findings.fault("other-length", text, _name(old, stored), options=("replace",))
    others = sum(kind.schema.output_field in _differing(a.inputs, b.inputs) for a, b in pairs)
    if 2 * others > len(pairs):
        text = f"{others:,} of its {len(pairs):,} outputs differ from those with the same ids."
        findings.fault(
            "other-items", f"{text} It can only replace the split.", options=("replace",)
        )


def same_gold(kind: Kind, first: Fields, second: Fields) -> bool:
    """Whether two versions of a datapoint's gold give the same scores, however they are written."""
    return first is second or kind.canonical_gold(first) == kind.canonical_gold(second)


def newly_given_values(old: Dataset, new: Dataset) -> dict[str, Fields]:
    """Return, by key, the gold that `new` writes in other values than `old`, which it equals."""
    kind = new.kind
    if not isinstance(kind, Outputs):
        return {}
    return {
        key: gold
        for key, gold in new.gold.items()
        if has_own_values(gold) and kind.export({}, gold) != kind.export({}, old.gold[key])
    }


def with_keys_of(old: Dataset, new: Dataset) -> Dataset:
    """Give `new` the keys of `old`, if they have no ids and fewer than half the texts changed.

    Without ids, a key is a digest of the texts, so a corrected text would be a new datapoint.
    """
    if old.has_ids or new.has_ids or len(old.items) != len(new.items):
        return new
    moved = [(a, b) for a, b in zip(old.items, new.items, strict=True) if a.key != b.key]
    if 2 * len(moved) >= len(old.items) or any(b.key in old.positions for _, b in moved):
        return new
    items = [replace(b, key=a.key) for a, b in zip(old.items, new.items, strict=True)]
    return Dataset(new.kind, items)


def _differing(first: Fields, second: Fields) -> list[str]:
    """Return the fields whose values differ. An empty or absent field never differs."""
    return [k for k, v in first.items() if v != "" and second.get(k, "") not in ("", v)]


def _same_items(old: Dataset, new: Dataset, findings: Findings) -> bool:
    if old.positions.keys() == new.positions.keys():
        return True
    if old.has_ids == new.has_ids:
        for source, other, code, text in (
            (old, new, "missing-id", "Datapoints of the loaded split that the file lacks"),
            (new, old, "unknown-id", "Datapoints that the loaded split doesn't have"),
        ):
            for item in source.items:
                if item.key not in other.positions:
                    findings.fault(code, text, _name(source, item))
        cause = "The file doesn't cover the same datapoints as the loaded split."
    else:
        cause = "Only one of the file and the loaded split has ids, so they can't be joined."
    findings.fault("other-items", f"{cause} It can only replace the split.", options=("replace",))
    return False


def _name(dataset: Dataset, item: Datapoint) -> str:
    if dataset.has_ids:
        return f"id {shorten(item.key)}"
    output = item.inputs.get(dataset.kind.schema.output_field)
    return f"row {dataset.positions[item.key] + 1} ({quote(output)})"
