"""A typed client for the participants' API of a site."""
