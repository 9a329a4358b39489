"""Choosing a device and a precision."""

from dataclasses import dataclass

import torch

from shroom_scoring.problems import quote, refusal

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


def pick_hardware(device: str = "auto", precision: str = "auto") -> Hardware:
    """Resolve `auto` to the best device and precision here, and refuse a missing device."""
    available = {
        "cuda": torch.cuda.device_count() if torch.cuda.is_available() else 0,
        "mps": int(torch.backends.mps.is_available()),
        "cpu": 1,
    }
    usable = [name for name, count in available.items() if count]
    if device == "auto":
        device = usable[0]
    name, _, index = device.partition(":")
    number = index or "0"
    if not number.isdecimal() or int(number) >= available.get(name, 0):
        raise refusal("no-device", f"No device {quote(device)} here. It has: {', '.join(usable)}.")
    chosen = torch.device(name, int(index)) if index else torch.device(name)
    if precision == "auto":
        precision = "bf16" if _is_fast_at_bf16(chosen) else "fp32"
    return Hardware(chosen, precision)


def _is_fast_at_bf16(device: torch.device) -> bool:
    """Whether the device has bf16 instructions. Without them, bf16 is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    if device.type == "cpu":
        features = torch.cpu.get_capabilities() if hasattr(torch.cpu, "get_capabilities") else {}
        return bool(features.get("avx512_bf16") or features.get("amx_bf16"))
    return False
