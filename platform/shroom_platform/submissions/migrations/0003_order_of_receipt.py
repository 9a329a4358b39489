from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("submissions", "0002_score_intervals"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="submission",
            options={"ordering": ["-received_at", "-pk"]},
        ),
    ]
