from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("datasets", "0003_no_staged_fingerprint")]

    operations = [migrations.AddField("splitversion", "skipped", models.JSONField(default=list))]
