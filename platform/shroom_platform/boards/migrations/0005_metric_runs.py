import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("boards", "0004_portions"),
        ("submissions", "0005_portions"),
    ]

    operations = [
        migrations.CreateModel(
            name="MetricRun",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("held", "Held"),
                            ("waiting", "Waiting"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("wake_ups", models.PositiveIntegerField(default=0)),
                ("attempt", models.PositiveIntegerField(default=0)),
                ("failures", models.PositiveIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
                ("queued_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                (
                    "part",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("public", "the public part"),
                            ("private", "the private part"),
                            ("whole", "the whole split"),
                        ],
                        max_length=10,
                    ),
                ),
                ("metric", models.CharField(max_length=50)),
                ("digest", models.CharField(max_length=64)),
                ("value", models.FloatField(null=True)),
                ("drawn", models.JSONField(default=list)),
                ("traceback", models.TextField(blank=True)),
                (
                    "score",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="metric_runs",
                        to="submissions.score",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [models.Index(fields=["state", "due_at"], name="metricrun_due")],
            },
        ),
    ]
