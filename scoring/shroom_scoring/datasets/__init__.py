"""Loading datasets from files, and joining inputs with gold."""
