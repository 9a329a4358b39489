"""Choosing a device and a precision."""

import logging
import sys
from dataclasses import dataclass

import torch

from shroom_scoring.problems import quote
from shroom_worker.models.faults import DeviceFault, summary_of

logger = logging.getLogger(__name__)

_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16}


@dataclass(frozen=True)
class Hardware:
    """A device that this machine has, and the precision to run models in."""

    device: torch.device
    precision: str

    @property
    def dtype(self) -> torch.dtype:
        return _DTYPES[self.precision]

    @property
    def name(self) -> str:
        if self.device.type == "cuda":
            return torch.cuda.get_device_name(self.device)
        return self.device.type.upper()

    @property
    def token_budget(self) -> int:
        """The most tokens in a batch, with padding. A CPU gains nothing beyond a few hundred."""
        return 512 if self.device.type == "cpu" else 16_384

    @property
    def attention_for_dropout(self) -> str | None:
        """The attention to use with dropout: eager on MPS, whose fused one lacks it, or None."""
        return "eager" if self.device.type == "mps" else None

    def forget_peak_memory(self) -> None:
        if self.device.type == "cuda":
            torch.cuda.reset_peak_memory_stats(self.device)

    def peak_gigabytes(self) -> float | None:
        """Return the most memory used: on CUDA since it was forgotten, on a CPU since the start.

        On Windows, a CPU's is unknown.
        """
        if self.device.type == "cuda":
            return torch.cuda.max_memory_allocated(self.device) / 1e9
        if self.device.type == "mps":  # it records no peak, but keeps what it has freed in a cache
            return torch.mps.driver_allocated_memory() / 1e9
        if sys.platform == "win32":
            return None
        import resource  # Windows has no such module

        bytes_per_unit = 1 if sys.platform == "darwin" else 1024
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit / 1e9


def pick_hardware(device: str = "auto", precision: str = "auto") -> Hardware:
    """Resolve `auto` to the best device and precision here, and refuse an unusable device."""
    chosen = _best_device() if device == "auto" else _working_device(device)
    if precision == "auto":
        precision = "bf16" if _is_fast_at_bf16(chosen) else "fp32"
    return Hardware(chosen, precision)


def _device_counts() -> dict[str, int]:
    """Return how many devices of each type torch sees, the best type first."""
    counts = {
        "cuda": torch.cuda.device_count() if torch.cuda.is_available() else 0,
        "mps": int(torch.backends.mps.is_available()),
        "cpu": 1,
    }
    return {name: count for name, count in counts.items() if count}


def _best_device() -> torch.device:
    try:
        return _working_device(next(iter(_device_counts())))
    except DeviceFault as fault:
        logger.warning("%s Models run on the CPU instead.", fault)
        return torch.device("cpu")


def _working_device(name: str) -> torch.device:
    """Return the device of this name, once it has multiplied two matrices.

    torch also lists a card that is too old for it, and fails only when it is used.
    """
    counts = _device_counts()
    kind, _, index = name.partition(":")
    number = index or "0"
    if not number.isdecimal() or int(number) >= counts.get(kind, 0):
        text = f"No device {quote(name)} here. It has: {', '.join(counts)}."
        if kind == "cuda" and kind not in counts:
            text += f" {_why_no_cuda()}"
        raise DeviceFault("no-device", text)
    device = torch.device(kind, int(index)) if index else torch.device(kind)
    try:
        matrix = torch.ones(8, 8, device=device)
        (matrix @ matrix).sum().item()
    except RuntimeError as error:
        text = f"The device {name} doesn't work: {summary_of(error)}."
        raise DeviceFault("no-device", text) from error
    return device


def _why_no_cuda() -> str:
    if torch.version.cuda is None:
        return f"This torch, {torch.__version__}, is built without CUDA."
    cause = "it sees no card"
    try:
        torch.cuda.init()
    except RuntimeError as error:
        cause = summary_of(error)
    return f"This torch is built for CUDA {torch.version.cuda}, and can't start it: {cause}."


def _is_fast_at_bf16(device: torch.device) -> bool:
    """Whether the device has bf16 instructions. Without them, bf16 is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    if device.type == "cpu":
        features = torch.cpu.get_capabilities() if hasattr(torch.cpu, "get_capabilities") else {}
        return bool(features.get("avx512_bf16") or features.get("amx_bf16"))
    return False
