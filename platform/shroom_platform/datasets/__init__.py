"""Splits: loading, storing, browsing and downloading them."""
