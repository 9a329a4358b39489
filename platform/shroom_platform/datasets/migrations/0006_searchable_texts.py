"""Take out of the stored search texts the differences that a search now ignores."""

import unicodedata
from typing import Any

from django.db import migrations

BATCH = 2_000
_ALIKE = str.maketrans(
    dict.fromkeys("\u2018\u2019\u02bc\u00b4`", "'")
    | dict.fromkeys(map(chr, [*range(0x064B, 0x0660), 0x0640, 0x0670]), "")
    | {"\u0671": "\u0627"}
)
"""Kinds of apostrophe; Arabic vowel marks, hamza and madda on a letter, and tatweel; alef wasla."""


def refold(apps: Any, schema_editor: Any) -> None:
    items = apps.get_model("datasets", "Item").objects.using(schema_editor.connection.alias)
    last = 0
    while batch := list(
        items.filter(pk__gt=last).order_by("pk").values_list("pk", "search_text")[:BATCH]
    ):
        for last, text in batch:
            apart = unicodedata.normalize("NFD", text)
            if (folded := unicodedata.normalize("NFC", apart.translate(_ALIKE))) != text:
                items.filter(pk=last).update(search_text=folded)


class Migration(migrations.Migration):
    dependencies = [("datasets", "0005_portions")]

    operations = [migrations.RunPython(refold)]
