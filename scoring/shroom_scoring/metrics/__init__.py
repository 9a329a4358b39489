"""One module for each metric."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Metric:
    """How a metric is named and signed. Higher is better for all of them."""

    name: str
    title: str
    description: str
    version: str
    """Changes whenever the same input would give another value."""
