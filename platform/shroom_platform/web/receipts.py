"""What the server knows of how a request arrived. No client can set any of it."""

from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.http import HttpRequest
from django.utils import timezone

OTHER_FIELDS_BYTES = 256 * 1024
LAST_BYTE_AT = "shroom.last_byte_at"
"""The key in a request's ASGI scope under which the server notes when data last arrived."""
RECEIPT = "shroom.receipt"
"""The key of a request's `Receipt` in its ASGI scope."""


@dataclass(frozen=True)
class Receipt:
    at: datetime
    """When the request's last byte had arrived."""
    error: OSError | None = None
    """Why its body is missing: a `TimeoutError` if the client stalled, or a failed write."""


def receipt_of(request: HttpRequest) -> Receipt:
    """Return the request's receipt. Under another server than ours, it is received just now."""
    receipt: Receipt | None = getattr(request, "scope", {}).get(RECEIPT)
    return receipt or Receipt(timezone.now())


def received_at(request: HttpRequest) -> datetime:
    """Return when all of the request had arrived, however long it then waited for a thread."""
    return receipt_of(request).at


def check_declared_size(content_length: str) -> None:
    """Raise `Refused` if a body of this length can't be an upload within the limit."""
    size = int(content_length) if content_length.isdecimal() else 0
    settings.LIMITS.check_upload(size - OTHER_FIELDS_BYTES)
