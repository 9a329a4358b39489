from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("baselines", "0002_chunk_model"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="borrowed_fits",
            field=models.ManyToManyField(related_name="+", to="datasets.splitversion"),
        ),
    ]
