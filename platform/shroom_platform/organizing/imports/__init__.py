"""Importing splits: a plan to preview, and then its effects on entries and phases."""
