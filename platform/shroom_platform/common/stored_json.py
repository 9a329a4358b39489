"""JSON as the site stores it in bulk, such as an entry's predictions. It needs no Django."""

from collections.abc import Collection
from typing import Any

import msgspec

to_json = msgspec.json.Encoder(enc_hook=lambda number: number.item()).encode
"""Write compact JSON in UTF-8. A plug-in's values may be NumPy's numbers."""
from_json = msgspec.json.decode


def values_at(content: bytes, keys: Collection[str]) -> dict[str, Any]:
    """Return an object's values for those of the keys that it has, without building the others."""
    values = msgspec.json.decode(content, type=dict[str, msgspec.Raw])
    return {key: from_json(values[key]) for key in keys if key in values}
