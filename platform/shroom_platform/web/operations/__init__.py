"""The admins' status page."""
