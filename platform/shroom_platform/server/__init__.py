"""The processes of a running site and its ASGI layer: all that touches uvicorn or the kernel."""
