"""A real Caddy in front of a site, with the Caddyfile that the project ships."""

import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.harness.services import eventually, free_port, program
from tests.harness.site import Site

CADDYFILE = Path(__file__).parents[2] / "docker/Caddyfile"


@contextmanager
def caddy_before(site: Site) -> Iterator[str]:
    """Run Caddy on loopback, without TLS or its admin port, and yield its address."""
    port, config = free_port(), site.folder / "Caddyfile"
    config.write_text(f"{{\n\tadmin off\n\tdefault_bind 127.0.0.1\n}}\n{CADDYFILE.read_text()}")
    env = {
        "HOME": str(site.folder),
        "SHROOM_SITE_URL": f"http://127.0.0.1:{port}",
        "SHROOM_LISTEN": site.url.removeprefix("http://"),
    }
    command = [program("caddy"), "run", "--config", str(config)]

    def is_listening() -> bool:
        assert process.poll() is None, (site.folder / "caddy.log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with (site.folder / "caddy.log").open("wb") as log:
        process = subprocess.Popen(command, env=env, stdout=log, stderr=log)
    try:
        eventually(is_listening)
        yield env["SHROOM_SITE_URL"]
    finally:
        process.kill()
        process.wait()
