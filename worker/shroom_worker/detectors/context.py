"""What a detector has at hand while it scores a chunk."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypeVar

from shroom_scoring.problems import refusal

if TYPE_CHECKING:
    from shroom_worker.models.hardware import Hardware
    from shroom_worker.models.runtime import Model

M = TypeVar("M", bound="Model")
T = TypeVar("T")


def has_torch() -> bool:
    return all(find_spec(name) for name in ("torch", "transformers"))


def require_torch() -> None:
    """Refuse, with the command that installs them, if torch or transformers is missing."""
    if not has_torch():
        text = (
            "Models need torch and transformers. A site's Help page has the line that installs "
            'them. In a clone, run: pip install ".[baselines]"'
        )
        raise refusal("no-extra", text)


@dataclass
class Machine:
    """The device and precision that were asked for. torch is imported only for `hardware`."""

    device: str = "auto"
    precision: str = "auto"

    @cached_property
    def hardware(self) -> "Hardware":
        require_torch()
        from shroom_worker.models.hardware import pick_hardware

        return pick_hardware(self.device, self.precision)


@dataclass
class Context:
    """What a detector gets with a chunk. `model`, `device`, `options` and `count` are public."""

    model: str
    """The name or folder of the model to use. A chunk's examples all have the same one."""
    options: dict[str, str]
    machine: Machine
    reads: frozenset[str] = frozenset()
    """The arrays that any of the chunk's detectors takes from the forward pass."""
    shared: dict[str, Any] = field(default_factory=dict)
    """The results that `once` keeps for the chunk's other detectors."""
    fallbacks: Counter[str] = field(default_factory=Counter)
    """How many examples were treated in each special way, by its description."""
    revisions: dict[str, str] = field(default_factory=dict)
    """The revision of each model that was used, by its name. It is "" where none is known."""

    @property
    def device(self) -> str:
        """The name of the device as torch takes it, such as `cuda`."""
        return str(self.machine.hardware.device)

    def count(self, fallback: str, times: int = 1) -> None:
        """Record that examples were treated in a special way. The counts are shown with the run."""
        if times:
            self.fallbacks[fallback] += times

    def load(self, model_class: type[M], name: str = "") -> M:
        """Return the chunk's model, or the one named, loaded if need be. Its revision is noted."""
        from shroom_worker.models.runtime import load

        loaded = load(model_class, name or self.model, self.machine.hardware)
        self.revisions[loaded.name] = loaded.revision
        return loaded

    def once(self, name: str, compute: Callable[[], T]) -> T:
        """Return the result of `compute`, which runs once for all the detectors of a chunk."""
        if name not in self.shared:
            self.shared[name] = compute()
        result: T = self.shared[name]
        return result
