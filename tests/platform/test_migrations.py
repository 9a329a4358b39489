"""A migration must do in every later release what it did in its own."""

import ast
from pathlib import Path

import shroom_platform

MIGRATIONS = sorted(Path(shroom_platform.__file__).parent.glob("*/migrations/*.py"))


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield "." * node.level + (node.module or "")


def test_no_migration_imports_the_projects_code():
    imports = {(str(path), name) for path in MIGRATIONS for name in imported_by(path)}
    assert "django.db" in {name for _, name in imports}
    assert [each for each in imports if each[1].startswith(("shroom_", "."))] == []
