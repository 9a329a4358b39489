"""What analysis has to show, one subject a module. Pages and the report share them."""
