"""A task: the columns, labels and metrics that an organizer gives to a kind."""

import hashlib
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, is_dataclass, replace
from dataclasses import fields as fields_of
from typing import Any

from shroom_scoring.kinds.criteria import Criterion, Value


@dataclass(frozen=True, kw_only=True)
class FileName:
    """A pattern for the start of a dataset's file name, whose groups give its split and track."""

    pattern: str
    split: str = ""
    track: str = ""


@dataclass(frozen=True, kw_only=True)
class OwnMetric:
    """A `[metric.NAME]` table: a metric whose function is in a Python file beside the task."""

    function: str
    """The file's name and the function's, as in `question_f1.py:question_f1`."""
    title: str = ""
    higher_is_better: bool = True
    code: str = ""
    """The file's content. A task carries it wherever there is no folder, as in a database."""

    @property
    def file_name(self) -> str:
        return self.function.partition(":")[0]

    @property
    def function_name(self) -> str:
        return self.function.partition(":")[2]

    @property
    def digest(self) -> str:
        """A hash of all that decides its values, which is its version in signatures."""
        return hashlib.sha256(f"{self.function_name}\n{self.code}".encode()).hexdigest()[:12]


class LocalMetric(OwnMetric):
    """An own metric whose code was read from the user's own disk, so that it may run offline.

    No text of a task can stand for one, so none comes from a server or an upload.
    """


@dataclass(frozen=True, kw_only=True)
class Task:
    """The content of a task file, with a field for each key. `read_task` checks them."""

    name: str = ""
    kind_name: str = field(metadata={"key": "kind"})
    description: str = ""
    metrics: tuple[str, ...] = ()
    probabilities: bool = True
    public: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    class_key: str = "label"
    start_key: str = "start"
    end_key: str = "end"
    probability_key: str = "prob"
    span_rows: bool = False
    no_span: tuple[str, ...] = ()
    join_on: str = ""
    rows: str = ""
    skip: Mapping[str, tuple[Value, ...]] = field(default_factory=dict, hash=False)
    id_columns: tuple[str, ...] = field(default=(), metadata={"key": "id"})
    """The columns of an id that has several. A task file lists them under `[fields]`."""
    tracks: tuple[str, ...] = ()
    checkpoint_tracks: tuple[str, ...] = ()
    fields: Mapping[str, str] = field(default_factory=dict, hash=False)
    criteria: tuple[Criterion, ...] = ()
    spellings: Mapping[str, Mapping[str, str]] = field(default_factory=dict, hash=False)
    file_names: tuple[FileName, ...] = ()
    own_metrics: Mapping[str, OwnMetric] = field(
        default_factory=dict, hash=False, metadata={"key": "metric"}
    )

    def as_dict(self) -> dict[str, Any]:
        """Return the task as `read_task` takes it, without the keys that have their default."""
        settings: dict[str, Any] = _as_data(self)
        if self.id_columns:
            settings["fields"] = {"id": settings.pop("id"), **self.fields}
        for criterion in settings.get("criteria", ()):
            if len(criterion.get("field", ())) == 1:
                [criterion["field"]] = criterion["field"]
        return settings

    def as_toml(self, under: str = "") -> str:
        """Return the task as a file of its own, or as the table `under` of another file."""
        import tomli_w  # scoring never writes a task

        settings = self.as_dict()
        lists = {key: settings.pop(key, []) for key in ("criteria", "file_names")}
        prefix = f"{under}." if under else ""
        parts = [tomli_w.dumps({under: settings} if under else settings, multiline_strings=True)]
        for key, tables in lists.items():  # tomli_w would write short tables inline
            parts += [f"[[{prefix}{key}]]\n{tomli_w.dumps(table)}" for table in tables]
        return "\n".join(parts)

    def as_files(self, name: str) -> dict[str, bytes]:
        """Return the task as a file of this name, and the files of its own metrics beside it."""
        bare = {key: replace(each, code="") for key, each in self.own_metrics.items()}
        code = {each.file_name: each.code for each in self.own_metrics.values() if each.code}
        texts = {name: replace(self, own_metrics=bare).as_toml(), **code}
        return {file: text.encode() for file, text in texts.items()}

    def conflict_with(self, stored: "Task") -> str:
        """Return what keeps this task from using data that was read with `stored`, or ""."""
        if self.kind_name != stored.kind_name:
            return "its kind can't change"
        if [each.name for each in self.criteria] != [each.name for each in stored.criteria]:
            return "the names and the order of its criteria can't change"
        for criterion, earlier in zip(self.criteria, stored.criteria, strict=True):
            if conflict := criterion.conflict_with(earlier):
                return conflict
        if not set(stored.classes) <= set(self.classes):
            return "its classes can't be renamed or removed"
        if lost := sorted(stored.fields.keys() - self.fields.keys() - {"id", "group", "portion"}):
            return f"its fields can't lose {', '.join(lost)}"
        return ""


def _as_data(value: Any) -> Any:
    if is_dataclass(value):
        data = {}
        for each in fields_of(value):
            given = getattr(value, each.name)
            if given != {} and (each.default is MISSING or given != each.default):
                data[each.metadata.get("key", each.name)] = _as_data(given)
        return data
    if isinstance(value, Mapping):
        return {key: _as_data(part) for key, part in value.items()}
    return [_as_data(part) for part in value] if isinstance(value, tuple) else value
