"""Calling the functions of `benchmarks.crowd` inside a site's `shroom shell`."""

from pathlib import Path

from tests.harness.site import Site


def call_in_site(site: Site, function: str, *arguments: float | str) -> str:
    """Run a function of `benchmarks.crowd` on the site's database, and return what it prints."""
    script = f"from benchmarks import crowd; crowd.{function}(*{arguments!r})"
    done = site.run("shell", "-v0", "-c", script, PYTHONPATH=str(Path(__file__).parents[1]))
    assert done.returncode == 0, done.stderr
    return done.stdout
