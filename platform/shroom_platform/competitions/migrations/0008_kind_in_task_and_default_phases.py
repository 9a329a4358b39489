"""Keep a competition's kind in its task alone, and record which phases are default ones."""

import tomllib
from typing import Any

from django.db import migrations, models


def move_kinds_into_tasks(apps: Any, schema_editor: Any) -> None:
    """A stored task of another kind than the competition's was no longer in use."""
    competitions = apps.get_model("competitions", "Competition").objects
    for competition in competitions.using(schema_editor.connection.alias):
        if tomllib.loads(competition.task_toml).get("kind") != competition.kind_name:
            competition.task_toml = f'kind = "{competition.kind_name}"\n'
            competition.save(update_fields=["task_toml"])
    schema_editor.connection.check_constraints()  # PostgreSQL alters no table with checks pending


def mark_default_phases(apps: Any, schema_editor: Any) -> None:
    """Until now, a default phase was any that is named like its split and has no rules."""
    phases = apps.get_model("competitions", "Phase").objects
    phases.using(schema_editor.connection.alias).filter(
        slug=models.F("split_slug"),
        closes_at=None,
        results="public",
        counts="best",
        daily_quota=None,
        total_quota=None,
        overall="mean-score",
        skipped="unranked",
    ).update(is_default=True)


class Migration(migrations.Migration):
    dependencies = [("competitions", "0007_bundles")]

    operations = [
        migrations.AddField("phase", "is_default", models.BooleanField(default=False)),
        migrations.AlterField(
            "competition", "task_toml", models.TextField(default='kind = "binary"\n')
        ),
        migrations.RunPython(mark_default_phases),
        migrations.RunPython(move_kinds_into_tasks),
        migrations.RemoveField("competition", "kind_name"),
    ]
