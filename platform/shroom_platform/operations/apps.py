"""Registers the step that tunes SQLite after each migration."""

from django.apps import AppConfig
from django.db.models.signals import post_migrate

from shroom_platform.operations.planner import advise_sqlite


class OperationsConfig(AppConfig):
    name = "shroom_platform.operations"

    def ready(self) -> None:
        post_migrate.connect(advise_sqlite)
