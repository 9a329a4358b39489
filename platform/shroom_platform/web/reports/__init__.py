"""Analysis pages. Any table on them can be downloaded as CSV, with `?csv=NAME`."""
