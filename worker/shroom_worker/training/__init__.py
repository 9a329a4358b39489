"""Training `dae` and `tagger`: making their examples, and keeping the work in a folder."""
