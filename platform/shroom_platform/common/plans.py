"""A change that is planned first, shown to whoever asked for it, and then applied."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Generic, TypeVar

from django.core.exceptions import ObjectDoesNotExist
from django.db import models, transaction

from shroom_scoring.problems import Problem, refusal

T = TypeVar("T")


def consequence(code: str, text: str) -> Problem:
    """Return something that follows from a change, and that its author has to confirm."""
    return Problem(code=code, text=text)


@dataclass(frozen=True)
class Preview:
    """A table that shows the outcome of a change, such as a board's ranks before and after."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True, kw_only=True)
class Effects:
    """What a change would do, as the database stands at one moment."""

    changes: Sequence[str] = ()
    consequences: Sequence[Problem] = ()
    """What follows from the change. If there are any, it needs confirming."""
    warnings: Sequence[Problem] = ()
    """What may be a mistake, but needs no confirming."""
    facts: Mapping[str, object] = field(default_factory=dict)
    """Whatever else the change or its previews rely on. It is never shown."""
    alternatives: Mapping[str, str] = field(default_factory=dict)
    """Other ways to make the change: the words of a button, by the input that it sends."""
    previews: Callable[[], Sequence[Preview]] = tuple
    """Works out the previews. It may be slow, as it is only called to show them, with no lock."""

    @property
    def needs_confirming(self) -> bool:
        return bool(self.consequences)

    @property
    def digest(self) -> str:
        """A hash by which a confirmation names these effects, and no others."""
        told = [problem.description for problem in (*self.consequences, *self.warnings)]
        content = json.dumps([self.changes, told, self.facts], default=str)
        return hashlib.sha256(content.encode()).hexdigest()

    def as_dict(self, *, with_previews: bool) -> dict[str, Any]:
        """Return the effects as the API and `--json` give them."""
        return {
            "changes": list(self.changes),
            "consequences": [each.as_dict() for each in self.consequences],
            "warnings": [each.as_dict() for each in self.warnings],
            "previews": [asdict(each) for each in self.previews()] if with_previews else [],
            "needs_confirming": self.needs_confirming,
            "digest": self.digest,
        }


@dataclass(kw_only=True)
class Plan(Generic[T]):
    """A change that is ready to be applied. Making one reads its `effects`, and saves nothing."""

    title: str
    """The change as a command with no full stop, such as "Close the phase test"."""
    read: Callable[[], Effects]
    """Works out the effects, or raises `Refused`. It runs again under the lock, so it is quick."""
    act: Callable[[], T]
    """Makes the change, under the lock."""
    lock: Callable[[], object] = lambda: None
    reload: Sequence[models.Model] = ()
    """The instances that `read` and `act` use, to be loaded afresh once the lock is held."""
    preparation: Callable[[], AbstractContextManager[object]] = nullcontext
    """Does any slow writing before the lock is taken, and undoes it if the change then fails."""
    effects: Effects = field(init=False)

    def __post_init__(self) -> None:
        self.effects = self.read()

    def apply(self, digest: str | None = None, *, yes: bool = False) -> T:
        """Make the change and return its result, or raise `Unconfirmed` and change nothing.

        With a `digest`, the effects must still be the ones that it names. Without one, they must
        need no confirming, unless `yes` confirms them unseen.
        """
        self._check(digest, yes)
        with self.preparation(), transaction.atomic():
            try:
                self.lock()
                for instance in self.reload:
                    instance.refresh_from_db()
            except ObjectDoesNotExist:
                raise refusal("changed", "Someone else has deleted it meanwhile.") from None
            self.effects = self.read()
            self._check(digest, yes)
            return self.act()

    def _check(self, digest: str | None, yes: bool) -> None:
        if digest is not None and digest != self.effects.digest:
            raise Unconfirmed(self, has_changed=bool(digest))
        if digest is None and self.effects.needs_confirming and not yes:
            raise Unconfirmed(self, has_changed=False)


class Unconfirmed(Exception):
    """A plan wasn't applied, because its effects have to be shown and confirmed first."""

    def __init__(self, plan: Plan[Any], *, has_changed: bool) -> None:
        super().__init__(plan.title)
        self.plan, self.has_changed = plan, has_changed

    def problems(self, option: str) -> list[Problem]:
        """Return the reasons as a refusal's problems. `option` is the one that confirms."""
        if self.has_changed:
            text = "This would now do something else than the plan that you confirmed."
            return [Problem(code="changed", text=text)]
        return [replace(each, options=(option,)) for each in self.plan.effects.consequences]

    def as_dict(self, option: str) -> dict[str, Any]:
        """Return the refusal with its plan, as the API and `--json` give it."""
        return {
            "problems": [problem.as_dict() for problem in self.problems(option)],
            "plan": self.plan.effects.as_dict(with_previews=True),
        }
