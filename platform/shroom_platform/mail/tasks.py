"""The Celery task that sends a queued email."""

from shroom_platform.jobs import lifecycle
from shroom_platform.jobs.tasks import database_task
from shroom_platform.mail.models import Mail
from shroom_platform.mail.sending import deliver


@database_task(Mail.task_name)
def send(pk: int) -> None:
    lifecycle.run(Mail, pk, deliver)
