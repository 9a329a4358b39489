"""The name under which `analysis/pilot.py` imports accuracy."""

from shroom_scoring.metrics.confusion import accuracy as accuracy
