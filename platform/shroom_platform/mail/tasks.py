"""Queueing plain-text email, and the Celery task that hands it to the mail server."""

from collections.abc import Iterable, Sequence
from smtplib import SMTPException, SMTPRecipientsRefused

from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.core.mail.backends.base import BaseEmailBackend
from django.db.models import QuerySet

from shroom_platform.common.plans import Effects, Plan, consequence
from shroom_platform.jobs import lifecycle
from shroom_platform.jobs.models import State
from shroom_platform.jobs.worker import database_task
from shroom_platform.mail.models import Mail
from shroom_scoring.problems import printable, shorten

SMTP = "django.core.mail.backends.smtp.EmailBackend"
PERMANENT_REPLIES = 500
"""SMTP's reply codes from this one up mean that trying again is of no use."""


def send_later(recipients: Iterable[str], subject: str, body: str) -> None:
    """Queue a separate email to each recipient, so that nobody learns another's address.

    On a site with no mail server, it does nothing.
    """
    if settings.SENDS_EMAIL:
        subject = " ".join(subject.split())
        addresses = dict.fromkeys(filter(None, recipients))
        lifecycle.enqueue([Mail(recipient=to, subject=subject, body=body) for to in addresses])


class JobBackend(BaseEmailBackend):
    """The email backend that queues Django's own messages, such as those of the account pages."""

    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        for message in email_messages:
            send_later(message.to, str(message.subject), str(message.body))
        return len(email_messages)


def deliver(mail: Mail) -> None:
    """Hand a queued email to the mail server, and finish or fail its job."""
    try:
        connection = get_connection(SMTP)
        EmailMessage(mail.subject, mail.body, to=[mail.recipient], connection=connection).send()
    except SMTPRecipientsRefused as error:
        [(code, reply)] = error.recipients.values()
        cause = shorten(printable(f"{code} {reply.decode(errors='replace')}"), 200)
        if code >= PERMANENT_REPLIES:
            text = f"The mail server refuses mail to {mail.recipient} ({cause}). Check the address."
            lifecycle.give_up(mail, text)
        else:
            lifecycle.fail(mail, f"The mail server put off mail to {mail.recipient} ({cause}).")
    except (SMTPException, OSError) as error:
        cause = shorten(printable(str(error)), 200)
        lifecycle.fail(mail, f"The mail server didn't take it ({cause}). Check SHROOM_EMAIL_URL.")
    else:
        lifecycle.finish(mail, body="")


def unsent_mail() -> QuerySet[Mail]:
    """Return the emails that failed on every attempt."""
    return Mail.objects.filter(state=State.FAILED)


def plan_discarding_mail() -> Plan[object]:
    """Plan to delete the emails that failed, such as those to an address that doesn't exist."""

    def read() -> Effects:
        text = f"Emails that will never be sent: {unsent_mail().count():,}."
        return Effects(consequences=[consequence("deletes", text)])

    return Plan(title="Discard the failed emails", read=read, act=lambda: unsent_mail().delete())


def resend_unsent_mail() -> None:
    for mail in unsent_mail():
        lifecycle.retry(mail)


@database_task(Mail.task_name)
def send(pk: int) -> None:
    lifecycle.run(Mail, pk, deliver)
