"""The Celery app, its brokers, and the messages between the platform and its workers."""
