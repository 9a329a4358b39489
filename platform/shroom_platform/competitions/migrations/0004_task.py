from dataclasses import replace
from typing import Any

from django.db import migrations, models

from shroom_scoring.tasks import usual_task


def store_usual_tasks(apps: Any, schema_editor: Any) -> None:
    """Give each competition with data the built-in task that its data was read as."""
    competitions = apps.get_model("competitions", "Competition").objects
    competitions = competitions.using(schema_editor.connection.alias)
    for competition in competitions.filter(tracks__isnull=False).distinct():
        # An upgrade must not show participants a column that was private until now.
        competition.task_toml = replace(usual_task(competition.kind_name), public=()).as_toml()
        competition.save(update_fields=["task_toml"])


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
        migrations.RunPython(store_usual_tasks, migrations.RunPython.noop),
    ]
