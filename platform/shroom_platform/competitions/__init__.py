"""Competitions, with their tracks and phases."""
