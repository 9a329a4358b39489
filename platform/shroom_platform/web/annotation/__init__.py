"""Pages for annotators, and for organizers who build a dataset."""
