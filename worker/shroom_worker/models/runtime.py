"""Loading models safely, and keeping a few in memory."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol, TypeVar, cast

import torch
import transformers
from huggingface_hub import hf_hub_download, try_to_load_from_cache

from shroom_worker.models import memory
from shroom_worker.models.hardware import Hardware
from shroom_worker.models.loading import load_or_refuse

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
    if key not in memory.loaded:
        # Old models go before the new one is loaded, so that they never need room together.
        memory.evict(keep=int(os.environ.get("SHROOM_MODELS_IN_MEMORY") or 2) - 1)
        memory.loaded[key] = load_or_refuse(name, lambda: model_class(name, hardware))
    memory.loaded.move_to_end(key)
    return cast(M, memory.loaded[key])
