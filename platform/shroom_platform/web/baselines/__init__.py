"""Pages for running, uploading and reading about baselines."""
