"""Connects selections to the runs that they wait for, once Django has loaded the models."""

from django.apps import AppConfig


class AnnotationConfig(AppConfig):
    name = "shroom_platform.annotation"

    def ready(self) -> None:
        from shroom_platform.annotation.selecting import release_ready_selections
        from shroom_platform.baselines.dispatch import advancing

        advancing.connect(release_ready_selections)
