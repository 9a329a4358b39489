"""The Celery app and what runs on it without Django. Nothing here is public."""
