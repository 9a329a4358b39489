"""Email. It is sent by jobs, so that a slow or absent mail server never holds up a page."""
