"""Give each competition with data the built-in task that its data was read as."""

from typing import Any

from django.db import migrations, models

# They have no public columns, as an upgrade must not show a column that was private until now.
TASKS = {
    "binary": r'''name = "shroom-2024"
kind = "binary"
description = """
Each datapoint is an output of a text generation model, with its source and its target. Say whether the output is a **hallucination**: whether it states something that its reference doesn't support. Give a label and a probability for each.

The gold label is the majority of several votes. The share of those votes says how clear the case is.
"""
metrics = [
    "accuracy",
    "spearman",
]
optional = [
    "hyp",
    "src",
    "tgt",
    "task",
    "ref",
    "model",
    "src_lang",
]
tracks = [
    "model-agnostic",
    "model-aware",
]
checkpoint_tracks = [
    "model-aware",
]

[fields]
output = "hyp"
source = "src"
target = "tgt"
task = "task"
reference = "ref"
checkpoint = "model"
source_language = "src_lang"
fluent = "fluent"
label_by_source = "label_src"
label_by_target = "label_tgt"

[spellings.proposal]
task = "modeltype"
ref = "reference"
labels = "annotations"
model = "ckpt"

[[criteria]]
name = "label"
title = "Hallucination"
field = "label"
yes = [
    "Hallucination",
    1,
    "yes",
]
no = [
    "Not Hallucination",
    0,
    "no",
]
probability = "p(Hallucination)"
votes = "labels"
usual_votes = 5

[[file_names]]
pattern = "(?P<split>[a-z0-9][a-z0-9-]*?)[._ -]model[-_ ]?aware(?![a-z])"
track = "model-aware"

[[file_names]]
pattern = "(?P<split>[a-z0-9][a-z0-9-]*?)[._ -]model[-_ ]?agnostic(?![a-z])"
track = "model-agnostic"

[[file_names]]
pattern = "(?P<split>trial|train|val|test)([._-]v[\\d.]*\\d)?( ?\\(\\d+\\))?(\\.[a-z]+)*$"
''',
    "words": r'''name = "frank"
kind = "words"
description = """
Each datapoint is an article and a generated summary. Give each word of the summary a probability of being **hallucinated**.

An *extrinsic* hallucination adds what the article doesn't say. An *intrinsic* one combines what it says wrongly. Both count, and each is also scored apart.
"""
metrics = [
    "pr_auc",
    "best_f1",
    "roc_auc_strict",
    "average_precision",
    "roc_auc",
]
optional = [
    "candidate",
    "candidate_sentences",
    "sentence",
    "model",
]

[fields]
output = "candidate"
source = "article"
sentences = "candidate_sentences"
sentence = "sentence"
checkpoint = "model"
intrinsic = "intrinsic_hallucinations"
extrinsic = "extrinsic_hallucinations"

[[file_names]]
pattern = "(?P<track>[a-z0-9-]+)_annotations\\."
split = "test"

[[file_names]]
pattern = "(?P<split>[a-z0-9-]+)\\.(?P<track>[a-z0-9-]+)\\."
''',
    "spans": r'''name = "mu-shroom"
kind = "spans"
description = """
Each datapoint is a question and a language model's answer. Mark the characters of the answer that are **hallucinated**, and give each a probability.

A character's gold probability is the share of votes that marked it.
"""
metrics = [
    "iou",
    "cor",
]
optional = [
    "lang",
    "model_input",
    "model_id",
    "model_output_tokens",
    "model_output_logits",
    "wikipedia_url",
]

[fields]
output = "model_output_text"
question = "model_input"
language = "lang"
track = "lang"
checkpoint = "model_id"
tokens = "model_output_tokens"
logits = "model_output_logits"
spans = "soft_labels"
hard_spans = "hard_labels"
votes = "annotations"
''',
}


def store_tasks(apps: Any, schema_editor: Any) -> None:
    competitions = apps.get_model("competitions", "Competition").objects
    with_data = competitions.using(schema_editor.connection.alias).filter(tracks__isnull=False)
    for kind, task in TASKS.items():
        with_data.filter(kind_name=kind).update(task_toml=task)


class Migration(migrations.Migration):
    dependencies = [("competitions", "0003_team_storage")]

    operations = [
        migrations.AddField(
            model_name="competition",
            name="task_toml",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AlterField(
            model_name="competition",
            name="kind_name",
            field=models.CharField(default="binary", max_length=50),
        ),
        migrations.RunPython(store_tasks, migrations.RunPython.noop),
    ]
