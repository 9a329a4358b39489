"""Connects selections to their runs and their pools, once Django has loaded the models."""

from django.apps import AppConfig
from django.db.models.signals import pre_delete


class AnnotationConfig(AppConfig):
    name = "shroom_platform.annotation"

    def ready(self) -> None:
        from shroom_platform.annotation.selections import keep_pools, release_ready_selections
        from shroom_platform.baselines.dispatch import advancing
        from shroom_platform.datasets.models import Split

        advancing.connect(release_ready_selections)
        pre_delete.connect(keep_pools, Split)
