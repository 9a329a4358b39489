"""Refer to accounts by id, and drop the values of the two settings that name people.

A name is replaced only where the sentence puts an account, so a team that is named like its member
keeps its name. A name that no account had at that time stays as it is.
"""

import re
from importlib import import_module
from typing import Any

from django.db import migrations, models

_NAME = r"(?P<name>[\w.@+-]+)"
_SENTENCES = [
    re.compile(pattern.replace("NAME", _NAME))
    for pattern in (
        r'NAME (joined|applied to) "',
        r'(Approved|Removed|Moved) NAME (in|from) "',
        r"(Activated the account|Issued a password reset link for) NAME\.$",
        r"(Added|Removed) the organizer NAME\.$",
        r"(Removed|Excluded the votes of|Restored the votes of) the annotator NAME\.( Items |$)",
        r"Reassigned to NAME: ",
    )
]
_WITH_SETTINGS = ("Changed the settings. ", "Changed the profile of ")
_PERSONAL = re.compile(r"(?<=[.;] )(contact|member_names): .*?(?=; [a-z_]+: |$)")


def refer_by_id(apps: Any, schema_editor: Any) -> None:
    accounts = {user.username: user for user in apps.get_model("accounts", "User").objects.all()}

    def id_of(name: str, event: Any) -> int | None:
        user = accounts.get(name)
        return user.pk if user and user.date_joined <= event.happened_at else None

    _drop_triggers(schema_editor)
    for event in apps.get_model("audit", "Event").objects.all():
        if pk := id_of(event.actor, event):
            event.account_id, event.actor = pk, ""
        found = next(filter(None, (each.match(event.text) for each in _SENTENCES)), None)
        if found and (pk := id_of(found["name"], event)):
            start, end = found.span("name")
            event.subject_id, event.text = pk, f"{event.text[:start]}{{account}}{event.text[end:]}"
        if event.text.startswith(_WITH_SETTINGS):
            event.text = _PERSONAL.sub(r"\1: changed", event.text)
        event.save(update_fields=["account", "actor", "subject", "text"])
    if schema_editor.connection.vendor == "postgresql":
        # A restore is one transaction, and later changes of tables need these checks to be done.
        schema_editor.connection.check_constraints()
    import_module(f"{__package__}.0002_append_only").add_triggers(apps, schema_editor)


def _drop_triggers(schema_editor: Any) -> None:
    if schema_editor.connection.vendor == "sqlite":
        for action in ("update", "delete"):
            schema_editor.execute(f"DROP TRIGGER IF EXISTS audit_event_no_{action}")
    else:
        schema_editor.execute("DROP TRIGGER audit_event_append_only ON audit_event")


class Migration(migrations.Migration):
    dependencies = [("audit", "0002_append_only"), ("accounts", "0003_privacy_notice")]

    operations = [
        *(
            migrations.AddField(
                model_name="event",
                name=name,
                field=models.ForeignKey(
                    "accounts.User",
                    models.DO_NOTHING,
                    null=True,
                    related_name="+",
                    db_constraint=False,
                    db_index=False,
                ),
            )
            for name in ("account", "subject")
        ),
        migrations.RunPython(refer_by_id),
    ]
