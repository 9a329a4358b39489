"""Telling apart the errors of devices, which all come as a `RuntimeError`. It needs no torch."""

from collections.abc import Iterator
from contextlib import contextmanager

from shroom_scoring.problems import Problem, Refused, shorten

_OUT_OF_MEMORY = (
    "out of memory",
    "can't allocate memory",
    "cannot allocate memory",
    "cublas_status_alloc_failed",
    "cudnn_status_alloc_failed",
    "allocation_failed",  # cuDNN 9 has one such status for the device, and one for the host
    "invalid buffer size",  # MPS
)
_DEVICE_ERRORS = ("cuda error", "cuda driver error", "cublas_status_", "cudnn_status_")


class PassingFault(Refused):
    """A refusal whose cause may pass by itself, so that the work is worth another attempt."""

    def __init__(self, code: str, text: str) -> None:
        super().__init__(Problem(code=code, text=text))


class DeviceFault(PassingFault):
    """An error of the device, after which this process can't use it again."""


def causes_of(error: BaseException | None) -> Iterator[BaseException]:
    """Yield an error and those that led to it, since libraries wrap the real cause."""
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def summary_of(error: BaseException) -> str:
    """Return the start of an error's message as one line, without a final full stop."""
    return shorten(" ".join(str(error).split()), 200).rstrip(".") or type(error).__name__


def is_out_of_memory(error: BaseException) -> bool:
    return isinstance(error, MemoryError) or _mentions(error, _OUT_OF_MEMORY)


def is_device_error(error: BaseException) -> bool:
    return _mentions(error, _DEVICE_ERRORS) and not is_out_of_memory(error)


def _mentions(error: BaseException, phrases: tuple[str, ...]) -> bool:
    message = str(error).lower()
    return isinstance(error, RuntimeError) and any(phrase in message for phrase in phrases)


@contextmanager
def device_faults_named() -> Iterator[None]:
    """Turn a device's error, or a lack of memory, into a refusal that says which it was."""
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        if is_out_of_memory(error):
            raise PassingFault("out-of-memory", f"Out of memory: {summary_of(error)}.") from error
        if is_device_error(error):
            raise DeviceFault("device", f"The device failed: {summary_of(error)}.") from error
        raise
