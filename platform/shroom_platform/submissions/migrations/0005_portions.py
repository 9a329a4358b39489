"""Store a score's size, and its values on the other parts of its split."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("submissions", "0004_labels_by_criterion"),
    ]

    operations = [
        migrations.AddField(
            model_name="score",
            name="item_count",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="score",
            name="other_parts",
            field=models.JSONField(null=True),
        ),
    ]
