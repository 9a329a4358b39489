"""Loading models safely, and keeping a few in memory."""

import gc
import os
import pickle
from collections import OrderedDict
from pathlib import Path
from typing import Any, Protocol, TypeVar, cast

import torch
import transformers
from huggingface_hub import try_to_load_from_cache

from shroom_scoring.problems import Refused, refusal, shorten
from shroom_worker.models.batching import release_memory
from shroom_worker.models.hardware import Hardware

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
        if Path(self.name).is_dir():
            return ""
        for file in ("config.json", "hparams.yaml"):
            if isinstance(path := try_to_load_from_cache(self.name, file), str):
                return Path(path).parent.name[:12]
        return ""

    def pretrained(self, auto_class: Any) -> Any:
        """Load the network for inference with one of transformers' auto classes.

        It refuses remote code, a pickle of anything but tensors, and a checkpoint that would leave
        weights at random.
        """
        network, report = auto_class.from_pretrained(
            self.name,
            dtype=self.hardware.dtype,
            trust_remote_code=False,
            weights_only=True,
            output_loading_info=True,
        )
        # Sinusoidal positions are computed, so a checkpoint needn't have them.
        if missing := sorted(key for key in report["missing_keys"] if "embed_positions" not in key):
            raise ValueError(f"it has no weights for {missing[0]}, so it isn't made for this use")
        for module in list(network.modules()):
            # T5's GELU is written out in Python. torch's is the same function in one pass.
            if type(getattr(module, "act", None)).__name__ == "NewGELUActivation":
                module.act = torch.nn.GELU(approximate="tanh")
        return network.to(self.hardware.device).eval().requires_grad_(False)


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

_loaded: OrderedDict[tuple[type[Model], str, Hardware], Model] = OrderedDict()


def load(model_class: type[M], name: str, hardware: Hardware) -> M:
    """Return a model from memory, or load it in place of the least recently used one."""
    key = (model_class, name, hardware)
    if key not in _loaded:
        # Old models go before the new one is loaded, so that they never need room together.
        while _loaded and len(_loaded) >= int(os.environ.get("SHROOM_MODELS_IN_MEMORY") or 2):
            _loaded.popitem(last=False)
            gc.collect()
            release_memory()
        try:
            _loaded[key] = model_class(name, hardware)
        except Exception as error:  # noqa: BLE001 - the hub and each file format raise their own
            raise _unavailable(name, error) from None
    _loaded.move_to_end(key)
    return cast(M, _loaded[key])


def _unavailable(name: str, error: Exception) -> Refused:
    """Return the refusal that explains why a model can't be loaded."""
    cause = shorten(" ".join(str(error).split()), 200).rstrip(".") or type(error).__name__
    if isinstance(error, pickle.UnpicklingError):
        cause = "its weights file holds more than tensors, which would be unsafe to load"
    text = (
        f"Can't load the model {name}: {cause}. It must be a name on the Hugging Face hub that "
        "this machine can reach, or a folder on it."
    )
    return refusal("no-model", text)
