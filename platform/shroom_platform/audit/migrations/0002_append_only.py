"""Refuse to change or delete an event. SQLite drops these triggers if the table is rebuilt."""

from typing import Any

from django.db import migrations

_REASON = "'The audit log is append-only.'"
_STATEMENTS = {
    "sqlite": [
        f"CREATE TRIGGER audit_event_no_{action} BEFORE {action} ON audit_event "
        f"BEGIN SELECT RAISE(ABORT, {_REASON}); END"
        for action in ("update", "delete")
    ],
    "postgresql": [
        "CREATE OR REPLACE FUNCTION audit_event_refuse() RETURNS trigger LANGUAGE plpgsql AS "
        f"$$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = {_REASON}; END $$",
        "CREATE TRIGGER audit_event_append_only BEFORE UPDATE OR DELETE OR TRUNCATE "
        "ON audit_event EXECUTE FUNCTION audit_event_refuse()",
    ],
}


def add_triggers(apps: Any, schema_editor: Any) -> None:
    for statement in _STATEMENTS[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("audit", "0001_initial")]
    operations = [migrations.RunPython(add_triggers)]
