"""Leaderboard pages and their downloads."""
