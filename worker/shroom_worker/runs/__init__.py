"""Running detectors on a split, a chunk at a time, and turning their scores into predictions."""
