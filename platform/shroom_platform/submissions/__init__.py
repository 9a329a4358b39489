"""Uploads and their scores."""
