"""A real Caddy in front of a site, with the Caddyfile that the project ships."""

import socket
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from tests.harness.services import eventually, free_port, program
from tests.harness.site import Site

CADDYFILE = Path(__file__).parents[2] / "docker/Caddyfile"
MOUNTED = "/etc/caddy/Caddyfile"
"""Where Compose puts that file."""


@contextmanager
def caddy_before(
    site: Site, url: str = "", command: Sequence[str] = ("caddy", "run", "--config", MOUNTED)
) -> Iterator[str]:
    """Run Caddy on loopback, and yield its address, which by default has no TLS.

    Its certificates come from its own authority, in `site.folder`. It contacts nobody.
    """
    url, config = url or f"http://127.0.0.1:{free_port()}", site.folder / "Caddyfile"
    port = urlsplit(url).port
    options = ["admin off", "default_bind 127.0.0.1", "local_certs", "skip_install_trust"]
    options.append("auto_https disable_redirects")  # or it would take port 80
    config.write_text("\n".join(["{", *options, "}", CADDYFILE.read_text()]))
    env = {
        "HOME": str(site.folder),
        "SHROOM_SITE_URL": url,
        "SHROOM_LISTEN": site.url.removeprefix("http://"),
    }
    command = [program(command[0]), *(word.replace(MOUNTED, str(config)) for word in command[1:])]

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
