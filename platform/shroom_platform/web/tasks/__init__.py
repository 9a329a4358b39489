"""The pages on which organizers define their task: mapping a file, and choosing metrics."""
