"""The interface of a detector, the built-in detectors, and the registry that finds them."""
