"""Speed and memory, each measured beside its baseline. Run as `python -m benchmarks.NAME`."""
