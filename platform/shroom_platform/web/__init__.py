"""Everything HTTP: addresses, middleware, the API, and a folder of pages for each subject."""
