"""One module for each metric, named after it. `METRICS` holds its form for each kind of task."""
