"""Which differences are real, where systems go wrong, and the report."""
