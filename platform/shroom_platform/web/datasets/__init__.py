"""Pages for importing, browsing and downloading splits."""
