"""The reports of release 0.1.0 didn't record what they reveal, so they count as private."""

from typing import Any

from django.db import migrations, models


def fill_in_hidden(apps: Any, schema_editor: Any) -> None:
    connection = schema_editor.connection
    reports = apps.get_model("analysis", "Report").objects.using(connection.alias)
    unknown = reports.filter(hidden__isnull=True)
    unknown.filter(state="done").update(hidden=["scores that may still be hidden"])
    unknown.update(hidden=[])
    connection.check_constraints()  # PostgreSQL alters no table that has checks pending


class Migration(migrations.Migration):
    dependencies = [("analysis", "0002_report_choices_and_progress")]

    operations = [
        migrations.RunPython(fill_in_hidden, migrations.RunPython.noop),
        migrations.AlterField("report", "hidden", models.JSONField(default=list)),
    ]
