"""A competition as a static site, which lasts after the server is switched off."""
