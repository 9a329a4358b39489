"""The tables and charts of analysis, one subject a module. Pages and the report share them."""
