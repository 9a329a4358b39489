"""Hash each entry's predictions as JSON, and no longer as compressed bytes.

An upload is then still noticed to repeat an earlier one, whichever library compressed that.
"""

import hashlib
import json
import zlib
from typing import Any

import msgspec
from django.db import migrations


def hash_content(apps: Any, schema_editor: Any) -> None:
    entries = apps.get_model("submissions", "Entry").objects
    for pk in list(entries.values_list("pk", flat=True)):
        entry = entries.filter(pk=pk)
        predictions = json.loads(zlib.decompress(entry.get().packed))
        entry.update(digest=hashlib.sha256(msgspec.json.encode(predictions)).hexdigest())


class Migration(migrations.Migration):
    dependencies = [("submissions", "0005_portions")]

    operations = [migrations.RunPython(hash_content)]
