"""Analyses of the results, as tables and charts for pages and for the report."""
