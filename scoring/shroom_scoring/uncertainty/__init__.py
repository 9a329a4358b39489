"""Intervals, paired tests and ranges of ranks, all from one set of resamples."""
