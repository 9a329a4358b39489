"""Give phases a public share. The data is filled in by the migration of `boards`."""

import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("competitions", "0008_kind_in_task_and_default_phases"),
    ]

    operations = [
        migrations.AddField(
            model_name="phase",
            name="effective_share",
            field=models.FloatField(default=0.0),
        ),
        migrations.AddField(
            model_name="phase",
            name="public_share",
            field=models.FloatField(
                blank=True,
                default=1.0,
                validators=[
                    django.core.validators.MinValueValidator(0.01),
                    django.core.validators.MaxValueValidator(1),
                ],
            ),
        ),
        migrations.AddField(
            model_name="phase",
            name="shown_share",
            field=models.FloatField(default=0.0),
        ),
    ]
