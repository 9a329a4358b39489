"""The JSON API, with a module of routes for each subject."""
