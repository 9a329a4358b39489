"""The Django site and the `shroom` command. The commands and routes are public; the code is not."""
