"""Keeping a site running: its health, its status page, and backups."""
