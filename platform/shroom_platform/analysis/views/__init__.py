"""The pages of analysis. Any table on them can be had as CSV, with `?csv=NAME`."""
