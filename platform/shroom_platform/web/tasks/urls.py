"""The addresses of a competition's task, and of the mapping of a file's columns."""

from django.urls import path

from shroom_platform.web.tasks import mapping, metrics

urlpatterns = [
    path("import/<int:pk>/columns/", mapping.map_columns, name="map_columns"),
    path("competitions/<slug:slug>/organize/task/", metrics.task, name="task"),
    path("competitions/<slug:slug>/organize/task.toml", metrics.task_file, name="task_file"),
]
