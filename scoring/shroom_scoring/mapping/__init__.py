"""Helping an organizer to describe a file that no task fits: its columns, guesses and leaks."""
