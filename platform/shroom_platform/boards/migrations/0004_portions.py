"""Store the resamples of other parts, and make default phases on hidden gold safe."""

from typing import Any

import django.db.models.deletion
from django.db import migrations, models

SHARE, DAILY_QUOTA, DECIMALS = 0.3, 5, 4


def protect_hidden_gold(apps: Any, schema_editor: Any) -> None:
    """Give default phases on hidden gold a quota and rounding, and a share if it isn't too late.

    A pending blind phase gets the share too, which it uses only if it is made to show scores.
    """
    alias = schema_editor.connection.alias
    phases = apps.get_model("competitions", "Phase").objects.using(alias)
    splits = apps.get_model("datasets", "Split").objects.using(alias)
    phases.exclude(results="blind").update(effective_share=1)
    phases.filter(results="blind", published_at=None).update(public_share=SHARE)
    for phase in phases.filter(is_default=True, published_at=None):
        own = splits.filter(track__competition=phase.competition_id, slug=phase.split_slug)
        if not own.filter(gold_is_public=False).exists():
            continue
        phase.daily_quota = phase.daily_quota or DAILY_QUOTA
        phase.decimals = phase.decimals or DECIMALS
        others = phases.filter(competition=phase.competition_id, split_slug=phase.split_slug)
        others = others.exclude(pk=phase.pk).exclude(opens_at=None)
        is_shown = others.exclude(results="blind", published_at=None).exists()
        if not is_shown and not own.filter(entries__submission__team__isnull=False).exists():
            phase.public_share = phase.effective_share = SHARE
            _score_afresh(apps, alias, phase)
        phase.save()
    schema_editor.connection.check_constraints()  # PostgreSQL alters no table with checks pending


def _score_afresh(apps: Any, alias: str, phase: Any) -> None:
    """Let the scores of the phase's baselines, which are on the whole split, wait for a worker."""
    scores = apps.get_model("submissions", "Score").objects.using(alias)
    scores = scores.filter(entry__phase=phase).exclude(state="failed")
    for model in ("analysis.Resamples", "boards.Rescoring"):
        apps.get_model(model).objects.using(alias).filter(score__in=scores).delete()
    scores.update(
        state="waiting", metrics=None, intervals=None, signature="", warnings=[], finished_at=None
    )


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0001_initial"),
        ("boards", "0003_whole_snapshots"),
        ("competitions", "0009_portions"),
        ("datasets", "0005_portions"),
        ("submissions", "0005_portions"),
    ]

    operations = [
        migrations.CreateModel(
            name="PartResamples",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("layout", models.JSONField()),
                ("vectors", models.BinaryField()),
                ("hits", models.BinaryField()),
                (
                    "part",
                    models.CharField(
                        choices=[
                            ("public", "the public part"),
                            ("private", "the private part"),
                            ("whole", "the whole split"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "score",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="submissions.score",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("score"), models.F("part"), name="resamples_once_per_part"
                    )
                ],
            },
        ),
        migrations.RunPython(protect_hidden_gold),
    ]
