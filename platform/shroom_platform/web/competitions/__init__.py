"""The home page, and a competition's public pages."""
