"""The data release: one zip of labelled data, with its card, licence and metadata."""
