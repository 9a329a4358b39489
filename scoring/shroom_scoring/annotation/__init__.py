"""The rules of building a dataset: selection, votes, agreement and splitting."""
