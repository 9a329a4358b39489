"""Helpers that know nothing of competitions, and that any other part may use."""
