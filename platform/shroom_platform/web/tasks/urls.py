"""The addresses of a competition's task, and of the mapping of a file's columns."""

from django.urls import path

from shroom_platform.web.tasks import mapping_views, views

urlpatterns = [
    path("import/<int:pk>/columns/", mapping_views.map_columns, name="map_columns"),
    path("competitions/<slug:slug>/organize/task/", views.task, name="task"),
    path("competitions/<slug:slug>/organize/task.toml", views.task_file, name="task_file"),
]
