"""What the fork server does once for all commands: it imports the site and sets up Django.

It does so with throwaway settings. Each command forgets them, and reads its own.
"""

import importlib
import os
import pkgutil
import sys
import tempfile

import django
from django.conf import settings
from django.db import connections
from django.db.migrations.loader import MigrationLoader
from django.utils.functional import empty

SETTINGS = "shroom_platform.settings"
MODULES = (
    "allauth.account.views",
    "celery.app.task",
    "celery.apps.worker",
    "celery.bin.celery",
    "celery.concurrency.prefork",
    "django.core.management.commands.migrate",
    "django.test",
    "kombu.transport.redis",
    "psycopg",
    "shroom_platform.cli",
    "sklearn.linear_model",
    "sklearn.metrics",
    "uvicorn",
)
DIFFER_BETWEEN_SITES = {
    "ACCOUNT_EMAIL_VERIFICATION",
    "ACCOUNT_RATE_LIMITS",
    "DATA_DIR",
    "IDLE_SECONDS",
    "LIMITS",
    "SECRET_KEY",
    "SENDS_EMAIL",
    "SITE_URL",
    "UPLOADS_PER_MINUTE",
}


def _import_the_site() -> None:
    django.setup()
    MigrationLoader(None)
    web = importlib.import_module("shroom_platform.web")
    pages = [each.name for each in pkgutil.walk_packages(web.__path__, f"{web.__name__}.")]
    for name in (*MODULES, *pages):
        if not name.endswith("urls"):  # a site with no mail server has other addresses
            importlib.import_module(name)
    read = DIFFER_BETWEEN_SITES & vars(settings).keys()
    assert not read, f"A module read these settings as it was imported: {read}"
    # A task gets its time limit as it is imported. No test depends on the limit for sending mail.
    assert "shroom_platform.boards.tasks" not in sys.modules


def _speed_up_passwords() -> None:
    from django.contrib.auth.hashers import PBKDF2PasswordHasher

    PBKDF2PasswordHasher.iterations = 1


def forget_settings() -> None:
    """Make Django and Celery take their settings from the environment as it is now."""
    from shroom_worker.transport.app import _broker_settings, app

    del sys.modules[SETTINGS]
    settings._wrapped = empty
    del connections["default"], connections.settings
    connections._settings = None
    app.conf.update({"broker_transport": None} | _broker_settings())


with tempfile.TemporaryDirectory() as _folder:
    os.environ |= {"DJANGO_SETTINGS_MODULE": SETTINGS, "SHROOM_DATA_DIR": _folder}
    _import_the_site()
    _speed_up_passwords()
