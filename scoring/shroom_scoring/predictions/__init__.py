"""Checking predictions against a dataset, and scoring them."""
