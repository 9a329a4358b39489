"""Reading a release's public surface, and finding what a later one has taken from it."""

import json
from pathlib import Path

from tests.harness.site import Site

_PROBE = Path(__file__).with_name("probe.py")
_PLUGIN = Path(__file__).with_name("plugin")


def read_surface(site, accounts):
    """Return the surface of the code that runs a site, which must hold the scenario's data."""
    done = Site.run(  # in a new process, which alone reads PYTHONPATH
        site,
        *("shell", "--command", f"import runpy; runpy.run_path({str(_PROBE)!r}, None, '__main__')"),
        SHROOM_TOKEN=accounts["rival"]["token"],
        SHROOM_EMAIL_URL="smtp://127.0.0.1:9",  # adds the pages that need email; none is sent
        PYTHONPATH=str(_PLUGIN),
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads((site.folder / "surface.json").read_text())


def breaks(pinned, found):
    """List what is gone from the pinned surface, and what callers now must give but didn't."""
    faults = [f"{name} is gone" for name in pinned if name not in found]
    for name in sorted(pinned.keys() & found.keys()):
        before, now = pinned[name], found[name]
        faults += [f"{name} lost: {each}" for each in before["has"] if each not in now["has"]]
        faults += [
            f"{name} now needs {each}" for each in now["needs"] if each not in before["needs"]
        ]
    return faults
