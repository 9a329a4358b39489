"""Loading models safely, naming the cause when that fails, and keeping a few in memory."""

import gc
import os
import pickle
import time
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol, TypeVar, cast

import torch
import transformers
from huggingface_hub import (
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)
from huggingface_hub.errors import HfHubHTTPError

from shroom_scoring.problems import Refused, refusal
from shroom_worker.models.faults import (
    PassingFault,
    causes_of,
    is_device_error,
    is_out_of_memory,
    summary_of,
)
from shroom_worker.models.hardware import Hardware

loaded: OrderedDict[tuple[object, ...], object] = OrderedDict()
"""The models in memory, from the least recently used to the most."""


def evict(keep: int) -> bool:
    """Drop all models but the `keep` most recently used, and return whether any was dropped."""
    surplus = list(loaded)[: max(len(loaded) - keep, 0)]
    for key in surplus:
        del loaded[key]
    if surplus:
        gc.collect()
        release_cached()
    return bool(surplus)


def release_cached() -> None:
    """Hand the GPU memory that torch has cached back to the device."""
    if torch.cuda.is_initialized():
        torch.cuda.empty_cache()
    if torch.backends.mps.is_available():
        torch.mps.empty_cache()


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
        if lacked_memory and not loaded:
            raise
    # This is outside the handler, where the exception no longer holds the half-loaded model.
    if lacked_memory:
        evict(keep=0)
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


SAFELY: dict[str, Any] = {"trust_remote_code": False, "weights_only": True, "use_kernels": False}
"""The arguments of `from_pretrained` that refuse remote code, and pickles of more than tensors.

With `use_kernels`, transformers would download compiled layers from the hub when a model on a GPU
is put in training mode, as `mc-dsim` and training do.
"""

# For a checkpoint that has only pytorch_model.bin, transformers would ask the hub to convert it,
# in a thread that keeps the process alive until the hub is done.
os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "true"
transformers.logging.set_verbosity_error()
if not os.isatty(2):
    transformers.logging.disable_progress_bar()


class Count(Protocol):
    """A function that counts examples that were treated in a special way: `Context.count`."""

    def __call__(self, fallback: str, times: int = 1) -> None: ...


class Model:
    """The base of every model that `load` keeps in memory. A subclass loads in `__init__`."""

    def __init__(self, name: str, hardware: Hardware) -> None:
        self.name, self.hardware = name, hardware

    @property
    def revision(self) -> str:
        """The model's commit on the hub, shortened. It is empty for a model in a folder."""
        return "" if Path(self.name).is_dir() else fingerprint_of(self.name)

    def file(self, name: str) -> Path:
        """Return the path of one of the model's files, downloading it if need be."""
        folder = Path(self.name)
        return folder / name if folder.is_dir() else Path(hf_hub_download(self.name, name))

    def pretrained(self, auto_class: Any, unused: str = "embed_positions", **options: Any) -> Any:
        """Load the network for inference with one of transformers' auto classes.

        It refuses a checkpoint that would leave weights at random, unless their names contain
        `unused`. By default those are sinusoidal positions, which are computed.
        """
        network, report = auto_class.from_pretrained(
            self.name, dtype=self.hardware.dtype, output_loading_info=True, **SAFELY, **options
        )
        if missing := sorted(key for key in report["missing_keys"] if unused not in key):
            raise ValueError(f"it has no weights for {missing[0]}, so it isn't made for this use")
        for module in list(network.modules()):
            # T5's GELU is written out in Python. torch's is the same function in one pass.
            if type(getattr(module, "act", None)).__name__ == "NewGELUActivation":
                module.act = torch.nn.GELU(approximate="tanh")
        return network.to(self.hardware.device).eval().requires_grad_(False)


def fingerprint_of(name: str) -> str:
    """Return what changes with a model's files: its commit on the hub, or their sizes and times.

    It is empty for a model that this machine doesn't have.
    """
    if Path(name).is_dir():
        files = {str(path): path.stat() for path in sorted(Path(name).resolve().rglob("*"))}
        return repr([(path, stat.st_size, stat.st_mtime_ns) for path, stat in files.items()])
    with suppress(ValueError):  # it isn't a name that the hub could have
        for file in ("config.json", "hparams.yaml"):
            if isinstance(path := try_to_load_from_cache(name, file), str):
                return Path(path).parent.name[:12]
    return ""


def load_tokenizer(name: str) -> Any:
    """Load a model's tokenizer, and fail if it has no vocabulary beyond its special tokens."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 2:
        raise ValueError("its tokenizer's files are missing")
    return tokenizer


def longest_input(config: Any, tokenizer: Any) -> int:
    """Return the most tokens that a model takes, or 512 if it states no real limit."""
    stated = (getattr(config, "max_position_embeddings", None), tokenizer.model_max_length)
    return min((int(limit) for limit in stated if limit and limit < 100_000), default=512)


M = TypeVar("M", bound=Model)


def load(model_class: type[M], name: str, hardware: Hardware) -> M:
    """Return a model from memory, or load it in place of the least recently used one."""
    key = (model_class, name, hardware)
    if key not in loaded:
        # Old models go before the new one is loaded, so that they never need room together.
        evict(keep=int(os.environ.get("SHROOM_MODELS_IN_MEMORY") or 2) - 1)
        loaded[key] = load_or_refuse(name, lambda: model_class(name, hardware))
    loaded.move_to_end(key)
    return cast(M, loaded[key])
