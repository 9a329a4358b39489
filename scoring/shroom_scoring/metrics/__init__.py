"""One module for each metric."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Metric:
    """A metric's names and version. Higher is better for every metric."""

    name: str
    title: str
    description: str
    version: str
    """It changes whenever the same input would give another value."""
