"""Loading a model: trying again after a fault that can pass, and naming the cause of any other."""

import pickle
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from huggingface_hub import get_hf_file_metadata, hf_hub_url
from huggingface_hub.errors import HfHubHTTPError

from shroom_scoring.problems import Refused, refusal
from shroom_worker.models import memory
from shroom_worker.models.faults import (
    PassingFault,
    causes_of,
    is_device_error,
    is_out_of_memory,
    summary_of,
)

T = TypeVar("T")

PAUSE_SECONDS = 5
"""The wait before a hub is tried again. Its client has by then made several tries of its own."""

_MAIN_FILES = ("config.json", "model.safetensors", "pytorch_model.bin", "tokenizer.json")
# These are matched by name, as the hub's versions use different HTTP libraries.
_CONNECTION_ERRORS = {"NetworkError", "TimeoutException", "RemoteProtocolError"}


def load_or_refuse(name: str, build: Callable[[], T]) -> T:
    """Return the model that `build` loads. It gets a second try after a fault that can pass."""
    try:
        return _attempt(name, build)
    except PassingFault as fault:
        lacked_memory = fault.problems[0].code == "out-of-memory"
        if lacked_memory and not memory.loaded:
            raise
    # This is outside the handler, where the exception no longer holds the half-loaded model.
    if lacked_memory:
        memory.evict(keep=0)
    else:
        time.sleep(PAUSE_SECONDS)
    return _attempt(name, build)


def _attempt(name: str, build: Callable[[], T]) -> T:
    try:
        return build()
    except Exception as error:  # the hub and each file format raise their own
        if is_device_error(error):
            raise
        raise _explained(name, error) from error


def _explained(name: str, error: Exception) -> Refused:
    """Return the refusal that says why a model can't be loaded."""
    start = f"Can't load the model {name}:"
    if any(map(is_out_of_memory, causes_of(error))):
        text = f"{start} out of memory. Free the device, or use a larger one."
        return PassingFault("out-of-memory", text)
    if isinstance(error, pickle.UnpicklingError):
        text = f"{start} its weights file holds more than tensors, which would be unsafe to load."
        return refusal("no-model", text)
    may_be_the_hub = isinstance(error, OSError) and not Path(name).is_dir()
    trouble = _hub_trouble(error)
    if may_be_the_hub and not trouble:
        trouble = _ask_the_hub(name)
    if trouble:
        return PassingFault("hub", f"{start} the Hugging Face hub {trouble}. Try again later.")
    text = f"{start} {summary_of(error)}."
    if may_be_the_hub and not getattr(error, "errno", None):
        text += " It must be a name on the Hugging Face hub, or a folder on this machine."
    return refusal("no-model", text)


def _hub_trouble(error: Exception) -> str:
    """Return what the hub did, if a passing fault of it caused this error, or else ""."""
    for cause in causes_of(error):
        if isinstance(cause, HfHubHTTPError):
            status = cause.response.status_code
            if status >= 500 or status in (408, 429):
                return f"answered with the status {status}"
        elif _CONNECTION_ERRORS & {each.__name__ for each in type(cause).__mro__}:
            return f"can't be reached ({summary_of(cause)})"
    return ""


def _ask_the_hub(name: str) -> str:
    """Return the hub's trouble in serving the model's main files, or "" if it has none.

    transformers reports a file that the hub failed to serve as one that doesn't exist.
    """
    for file in _MAIN_FILES:
        try:
            get_hf_file_metadata(hf_hub_url(name, file))
        except Exception as error:  # noqa: BLE001 - a missing file or a bad name is no trouble
            if trouble := _hub_trouble(error):
                return trouble
    return ""
