"""Leaderboards: scoring entries, choosing those that count, ranking them, and exporting them."""
