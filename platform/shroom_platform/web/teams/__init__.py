"""Pages for registering, and for one's own team."""
