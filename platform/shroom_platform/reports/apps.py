"""The app's label, which its tables and migrations are stored under."""

from django.apps import AppConfig


class ReportsConfig(AppConfig):
    name = "shroom_platform.reports"
    label = "analysis"
