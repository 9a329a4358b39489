#!/usr/bin/env python
"""The `shroom` command, from a checkout."""

from shroom_platform.cli import main

if __name__ == "__main__":
    main()
