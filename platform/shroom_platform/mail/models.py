from datetime import timedelta
from typing import Any

from django.db import models

from shroom_platform.jobs import timing
from shroom_platform.jobs.models import Job
from shroom_worker.transport.app import CPU


class Mail(Job):
    task_name = "shroom.send_mail"

    recipient = models.CharField(max_length=320)
    subject = models.TextField()
    body = models.TextField()
    """Emptied once it is sent, as it may hold a link that opens an account."""

    def message(self) -> dict[str, Any]:
        return {"queue": CPU, "args": [self.pk]}

    def rest(self) -> timedelta:
        return timedelta(seconds=timing.soft_limit() * 10**self.failures)
