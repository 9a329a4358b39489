"""How pages show a kind's datapoints, and the fields by which they filter and count them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from shroom_scoring.kinds.datapoints import Datapoint, Fields
from shroom_scoring.kinds.schema import PUBLIC, TaskSchema

SHADES = 8


@dataclass(frozen=True)
class Facet:
    """A field with few values, to count and filter datapoints by."""

    field: str
    """Its name in counts and in a page's address. For an input, that is its stored name."""
    title: str
    gold_path: tuple[str, ...] = ()
    """The keys that lead to it in the gold. An input has none."""
    words: tuple[tuple[Any, str], ...] = ()
    """Pairs of a stored value and the word that people see instead."""

    @property
    def is_gold(self) -> bool:
        return bool(self.gold_path)

    def count(self, items: Sequence[Datapoint]) -> dict[str, int]:
        """Count the datapoints that have each value, as people see it."""
        given = (item.gold if self.is_gold else item.inputs.get(self.field) for item in items)
        values: list[Any] = list(filter(None, given))
        for key in self.gold_path:
            values = [value[key] for value in values]
        words = dict(self.words)
        return {str(words.get(value, value)): n for value, n in Counter(values).items()}

    def stored(self, word: str) -> Any:
        return next((value for value, shown in self.words if shown == word), word)


class Display:
    """Plain pages, which suit any kind. A built-in kind has a subclass and its own templates."""

    templates = "any"
    """The folder of the site's templates that show it."""
    unit = "outputs"
    """What gets a label, in the plural."""
    facets: tuple[Facet, ...] = ()

    def __init__(self, schema: TaskSchema) -> None:
        self.schema = schema

    def present(self, inputs: Fields, gold: Fields | None, prediction: Any = None) -> Fields:
        """Return a datapoint as the templates need it."""
        columns = self.schema.columns
        texts = {columns[f]: inputs[f] for f in self.schema.roles.values() if inputs.get(f)}
        return inputs | {
            PUBLIC: texts | inputs.get(PUBLIC, {}),
            "gold": {columns[f]: value for f, value in (gold or {}).items() if f in columns},
            "has_prediction": prediction is not None,
            "predicted": prediction,
        }

    def excerpt(self, inputs: Fields, gold: Fields | None, prediction: Any = None) -> Fields:
        """Return a datapoint for a page of many. A kind that shades long outputs cuts them here."""
        return self.present(inputs, gold, prediction)

    def count_facets(self, items: Sequence[Datapoint]) -> dict[str, dict[str, int]]:
        """Count each value of each facet. The counts reveal gold and checkpoints."""
        return {each.field: counts for each in self.facets if (counts := each.count(items))}


def shade(probability: float) -> int:
    """Return how dark to show a probability, from 0 to `SHADES`."""
    return round(min(max(probability, 0), 1) * SHADES)
