"""The ASGI application, which keeps slow clients away from the threads that run the views."""
