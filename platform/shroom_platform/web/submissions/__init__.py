"""Pages for uploading predictions, and for looking back at uploads."""
