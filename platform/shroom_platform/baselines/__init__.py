"""Reference baselines: running them on workers, and showing them on the boards."""
