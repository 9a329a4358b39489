"""What all pages share: layout, styles, errors and middleware."""
