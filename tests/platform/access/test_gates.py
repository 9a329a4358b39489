"""Gold and scores each have one gate. These tests read the source to find any way around it."""

import ast
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
from django.apps import apps

import shroom_platform

ROOT = Path(shroom_platform.__file__).parent


@dataclass(frozen=True)
class Gate:
    module: str
    models: tuple[str, ...]
    readers: tuple[str, ...]
    """The functions below the gate that return what it guards, whoever asks."""
    attribute: str
    """A pattern for reaching one row from another, such as `item.gold.data`."""
    storage: dict[str, str]
    """The other modules that may query it, each with its reason."""
    views: tuple[str, ...] = ()
    """The classes that only the gate may make, as whoever makes one decides what it shows."""

    @property
    def relations(self):
        """Django's names for the relations that lead to these models, and if each is to many."""
        return {
            field.name: field.one_to_many
            for model in apps.get_models()
            for field in model._meta.get_fields()
            if field.related_model and field.related_model.__name__ in self.models
        }


SCORES = Gate(
    "shroom_platform.access.scores",
    models=("Score", "Standing", "Snapshot", "Resamples", "PartResamples", "Rescoring"),
    readers=(
        *("whole_board", "snapshot_view", "snapshot_of", "rank_board", "load_resamples"),
        *("changes_since_publishing", "official_board", "other_scores"),
    ),
    attribute=r"\.current_score\b",
    storage={
        "shroom_platform.submissions.models": "defines scores, and reads a status from one",
        "shroom_platform.submissions.queue": "queues scoring jobs, and tells their states",
        "shroom_platform.submissions.repeats": "drops the scores of a guess that nobody saw",
        "shroom_platform.boards.resamples": "stores and loads resamples",
        "shroom_platform.boards.models": "defines standings, snapshots and resamples",
        "shroom_platform.boards.tasks": "starts scoring jobs",
        "shroom_platform.boards.scores": "is the scoring job, and finds what to score again",
        "shroom_platform.boards.own_metrics": "is the job that adds a task's own metrics",
        "shroom_platform.boards.standings": "stores which score counts",
        "shroom_platform.boards.ranks": "ranks a board for the gate",
        "shroom_platform.boards.view": "picks the live or the published board for the gate",
        "shroom_platform.boards.uncertainty": "adds intervals to rows that the gate gave",
        "shroom_platform.boards.snapshots": "stores snapshots, and compares them with live boards",
    },
)
GOLD = Gate(
    "shroom_platform.access.gold",
    models=("Gold", "Draw"),
    readers=("gold_of", "version_with_gold", "portion_of"),
    attribute=r"\bgold\.data\b|\.facet_counts\b",
    storage={
        "shroom_platform.datasets.drafts": "stores gold",
        "shroom_platform.datasets.store": "loads and caches gold",
        "shroom_platform.datasets.portions": "draws the parts, and gives jobs their gold",
        "shroom_platform.boards.scores": "is the scoring job",
        "shroom_platform.boards.own_metrics": "is the job that runs a task's own metrics",
        "shroom_platform.baselines.results": "is the job that fits baselines on labelled splits",
        "shroom_platform.access.bundles": "puts only public gold into a bundle, for every viewer",
    },
    views=("SplitView",),
)
AS_OPERATOR = {
    "shroom_platform.cli.local": "a command on the server publishes results, or approves teams",
    "shroom_platform.organizing.phase_plans": "a plan counts the datapoints of each part",
    "shroom_platform.reports.paper.scope": "a job or a command writes the organizers' report",
    "shroom_platform.organizing.imports.reader": "an import merges with the stored gold",
    "shroom_platform.organizing.imports.corrections": "a plan shows organizers how ranks move",
    "shroom_platform.organizing.leaks": "a plan checks what would tell of hidden gold",
    "shroom_platform.organizing.trials": "a plan shows organizers the boards before and after",
    "shroom_platform.organizing.metrics": "a plan scores entries with other metrics",
    "shroom_platform.annotation.releases": "a release rewrites the gold",
    "shroom_platform.annotation.release_checks": "a plan names changed and corrected labels",
}
"""The modules that may pass a gate with no viewer of their own, each with its reason."""

NAMESAKES = {"columns_of(run, [detector], pool)[0].scores"}
"""Expressions that only look like a relation. These scores are a detector's, of outputs."""

SQL_TABLE = re.compile(r'(?i)\b(?:from|join|update)\s+"?(\w+)')
QUERY_METHODS = re.compile(
    r"(get_\w+_or_404|get|filter|exclude|values(_list)?|order_by|annotate|aggregate|alias|only"
    r"|(select|prefetch)_related|update|Prefetch|F|Q|When|OuterRef|Count|Min|Max|Avg|Sum)"
)


def queries_in(source, gate):
    """Return each piece of the Python source that reaches what the gate guards."""
    tree, relations = ast.parse(source), gate.relations
    names = {*gate.models, *gate.readers}
    tables = {m._meta.db_table for m in apps.get_models() if m.__name__ in gate.models}
    found = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            origin = getattr(node, "module", None) or ""
            if not origin.startswith("shroom_scoring") and ".cli" not in origin:
                found += [each.name for each in node.names if each.name in names]
        elif isinstance(node, ast.Attribute):
            text = ast.unparse(node)
            is_match = relations.get(node.attr) or re.search(f"(?:{gate.attribute})$", text)
            if node.attr in names or (is_match and text not in NAMESAKES):
                found.append(text)
        elif isinstance(node, ast.Call):
            found += [each for each in _lookups(node) if relations.keys() & each.split("__")]
            found += [each for each in gate.views if ast.unparse(node.func).endswith(each)]
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            is_lookup = "__" in node.value and relations.keys() & node.value.split("__")
            if is_lookup or tables.intersection(SQL_TABLE.findall(node.value)):
                found.append(node.value)
    return found


def _lookups(call):
    """Return the call's keywords and texts that may name a field."""
    method = ast.unparse(call.func).rpartition(".")[2]
    keywords = [each.arg or "" for each in call.keywords]
    if not QUERY_METHODS.fullmatch(method):
        return [keyword for keyword in keywords if "__" in keyword]
    texts = [str(each.value).lstrip("-") for each in call.args if isinstance(each, ast.Constant)]
    return keywords if method == "get" else keywords + texts  # `get("gold")` is a dictionary's


def queries_in_template(source, gate):
    managers = [rf"\.{name}\b" for name, is_to_many in gate.relations.items() if is_to_many]
    code = " ".join(re.findall(r"{[{%].*?[%}]}", source))
    return re.findall("|".join([gate.attribute, *managers]), code)


@cache
def sources(suffix):
    return {
        ".".join(path.relative_to(ROOT.parent).with_suffix("").parts): path.read_text()
        for path in ROOT.rglob(f"*{suffix}")
        if "migrations" not in path.parts
    }


@pytest.mark.parametrize("gate", [SCORES, GOLD], ids=["scores", "gold"])
def test_only_the_gate_and_its_storage_query_what_it_guards(gate):
    found = {name: queries_in(source, gate) for name, source in sources(".py").items()}
    found |= {name: queries_in_template(source, gate) for name, source in sources(".html").items()}
    allowed = {gate.module, *gate.storage}
    around = {name: each for name, each in found.items() if each and name not in allowed}
    assert not around, f"Get these from {gate.module}: {around}"
    assert {name for name in allowed if not found.get(name)} == set(), "no longer needs to"


@pytest.mark.parametrize("gate", [SCORES, GOLD], ids=["scores", "gold"])
def test_every_reader_that_is_watched_exists(gate):
    everything = "".join(sources(".py").values())
    assert [name for name in gate.readers if f"def {name}(" not in everything] == []


def test_only_organizers_workflows_ask_as_the_operator():
    users = {name for name, source in sources(".py").items() if re.search(r"\bOPERATOR\b", source)}
    assert users == {"shroom_platform.access.permissions", *AS_OPERATOR}


@pytest.mark.parametrize(
    ("gate", "source"),
    [
        (SCORES, "from shroom_platform.submissions.models import Score as Result"),
        (SCORES, "models.Standing.objects.all()"),
        (SCORES, "from shroom_platform.boards.view import whole_board"),
        (SCORES, "resamples.load_resamples([1])"),
        (SCORES, "entry.scores.first()"),
        (SCORES, "team.standings.all()"),
        (SCORES, "rows.values('score__metrics')"),
        (SCORES, "phase.snapshots.last()"),
        (SCORES, "entries[0].current_score"),
        (SCORES, "shown.entry.current_score.metrics"),
        (SCORES, "Entry.objects.filter(scores__metrics__accuracy__gt=0.9)"),
        (SCORES, "Team.objects.order_by('-standings__score__metrics')"),
        (SCORES, "Entry.objects.values_list('scores')"),
        (SCORES, "Entry.objects.filter(**{f'scores__metrics__{name}': 1})"),
        (SCORES, "cursor.execute('SELECT metrics FROM submissions_score')"),
        (GOLD, "from shroom_platform.datasets.models import Gold"),
        (GOLD, "store.gold_of(version)"),
        (GOLD, "version.items.values('gold__data')"),
        (GOLD, "version.items.select_related('gold')"),
        (GOLD, "version.items.filter(gold__data__label='yes')"),
        (GOLD, "item.gold.data"),
        (GOLD, "SplitView(split, shows_gold=True)"),
        (GOLD, "split.version.facet_counts"),
    ],
)
def test_a_new_query_is_found(gate, source):
    assert queries_in(source, gate)


@pytest.mark.parametrize(
    ("gate", "source"),
    [
        (SCORES, "{{ entry.current_score.metrics }}"),
        (SCORES, "{% for each in entry.scores.all %}"),
        (GOLD, "{{ item.gold.data }}"),
    ],
)
def test_a_new_query_in_a_template_is_found(gate, source):
    assert queries_in_template(source, gate)
