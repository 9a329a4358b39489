"""Checks that each release's stored data still opens, and that its public surface is still there.

`python -m tests.releases.make` records a release in `data/VERSION/`. A recorded set is never
edited. All code here drives a site through the `shroom` command, the API and the pages, so that it
works with any release.
"""
