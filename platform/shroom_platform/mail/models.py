"""Queued emails."""

from datetime import timedelta
from typing import Any

from django.db import models

from shroom_platform.jobs import timing
from shroom_platform.jobs.models import Job
from shroom_worker.transport.app import CPU


class Mail(Job):
    """An email to one recipient, and the job of sending it."""

    task_name = "shroom.send_mail"

    recipient = models.CharField(max_length=320)
    subject = models.TextField()
    body = models.TextField()
    """The text. It is emptied once sent, as it may hold a link that opens an account."""

    def message(self) -> dict[str, Any]:
        return {"queue": CPU, "args": [self.pk]}

    def retry_delay(self) -> timedelta:
        return timedelta(seconds=timing.soft_limit() * 10**self.failures)
