"""The Compose file's own commands and settings, as plain processes behind a proxy's headers."""

import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
import yaml

from shroom_scoring import Client, Refused
from tests.end_to_end.conftest import load_example, site_or_skip
from tests.end_to_end.test_stacks import write_run
from tests.examples import SCORES
from tests.harness.proxy import MOUNTED, caddy_before
from tests.harness.quick import QuickSite
from tests.harness.services import eventually, free_port
from tests.harness.site import TLS, scored, upload

ROOT = Path(__file__).parents[2]
SERVICES = yaml.safe_load((ROOT / "docker/compose.yaml").read_text())["services"]
PUBLIC = "shroom.example.org"


def here(site, port, name, text):
    """A container's paths and addresses, as they are on this machine."""
    server = site.postgres
    for inside, outside in (
        ("8000", str(port)),
        ("redis://redis:6379/0", site.redis.url),
        ("shroom?host=/var/run/postgresql", f"postgres?host={server.sockets}&port={server.port}"),
        ("/tmp/alive", str(site.folder / f"{name}.alive")),
        ("0.0.0.0", "127.0.0.1"),
        ("$$", "$"),
    ):
        text = text.replace(inside, outside)
    return re.sub(r"\$\{\w+:-(.*?)}", r"\1", text)


@pytest.fixture(scope="module")
def deployed(tmp_path_factory):
    settings = {"SHROOM_SITE_URL": f"https://{PUBLIC}", "SHROOM_SIGNUPS_PER_HOUR": "3"}
    folder = tmp_path_factory.mktemp("compose")
    with site_or_skip("postgresql", folder, migrated=False, own_postgres=True, **settings) as site:
        port, site.checks = free_port(), []
        site.url = f"http://127.0.0.1:{port}"
        for name in ("migrate", "web", "scoring", "cpu", "sweeper"):
            service = SERVICES[name]
            env = {
                key: here(site, port, name, value) for key, value in service["environment"].items()
            }
            command = [here(site, port, name, word) for word in service["command"][1:]]
            if name == "migrate":
                site.env["DATABASE_URL"] = env["DATABASE_URL"]
                site.run(*command, **env).check_returncode()
                continue
            way, *check = (here(site, port, name, word) for word in service["healthcheck"]["test"])
            check = ["sh", "-c", *check] if way == "CMD-SHELL" else [sys.executable, *check[1:]]

            def is_healthy(check=check, env=env):
                return (
                    subprocess.run(check, env=site.env | env, capture_output=True).returncode == 0
                )

            assert not is_healthy()
            site.fork(*command, **env)
            site.checks.append(is_healthy)
        for check in site.checks:
            eventually(check, 120, pause=0.5)
        load_example(site)
        yield site


def through_proxy(site, address="192.0.2.1", **headers):
    headers = {"Host": PUBLIC, "X-Forwarded-Proto": "https", "X-Forwarded-For": address, **headers}
    return httpx.Client(base_url=site.url, headers=headers, timeout=60, verify=TLS)


def post_form(client, url, **fields):
    token = "a" * 32
    headers = {"Cookie": f"csrftoken={token}", "Origin": f"https://{PUBLIC}"}
    return client.post(url, data={"csrfmiddlewaretoken": token, **fields}, headers=headers)


def test_it_scores_and_every_log_line_is_json(deployed):
    client = deployed.participant("task", "owls")
    client.headers.update(through_proxy(deployed).headers)
    submission = scored(client, upload(client, "task", write_run(deployed)))
    assert submission["entries"][0]["metrics"] == pytest.approx(SCORES)
    lines = [json.loads(line) for line in deployed.log.splitlines()]
    assert any(line.get("submission") == submission["id"] for line in lines)
    assert any((line.get("job"), line.get("state")) == ("score", "done") for line in lines)
    assert any(line.get("status") == 201 and "ms" in line for line in lines)


def test_its_caddy_serves_the_site_over_tls(deployed, monkeypatch):
    caddy = SERVICES["caddy"]
    assert f"./Caddyfile:{MOUNTED}:ro" in caddy["volumes"]
    assert caddy["environment"]["SHROOM_LISTEN"] == f"web:{SERVICES['web']['command'][-1]}"
    authority = deployed.folder / ".local/share/caddy/pki/authorities/local/root.crt"
    monkeypatch.setenv("SSL_CERT_FILE", str(authority))
    token = deployed.json("user", "add", "tls")["token"]

    def account():
        with suppress(Refused):  # until the certificate is made
            return Client(url, token).me()

    with caddy_before(deployed, f"https://localhost:{free_port()}", caddy["command"]) as url:
        assert eventually(account, 30, pause=0.2)["name"] == "tls"


def test_doctor_passes_it_and_says_how_to_mend_what_is_missing(deployed, tmp_path):
    site = QuickSite(tmp_path)
    eventually(lambda: deployed.run("doctor").returncode == 0, pause=1)
    away = deployed.run("doctor", "--json", REDIS_URL=f"redis://:hunter2@127.0.0.1:{free_port()}/0")
    assert (away.returncode, "Start Redis" in away.stdout, "hunter2" in away.stdout) == (
        1,
        True,
        False,
    )
    assert "Run `shroom migrate`" in site.run("doctor").stdout
    site.run("migrate")
    assert "shroom worker --queue scoring" in site.run("doctor").stdout


def test_its_defaults_are_safe(deployed):
    checked = deployed.run("check", "--deploy", "--fail-level", "WARNING")
    assert checked.returncode == 0, checked.stderr
    page = through_proxy(deployed).get("/accounts/login/")
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert "unsafe" not in page.headers["Content-Security-Policy"]
    assert "Secure" in page.headers["Set-Cookie"]
    assert "max-age" in page.headers["Strict-Transport-Security"]
    plain = through_proxy(deployed, **{"X-Forwarded-Proto": "http"}).get("/")
    assert plain.headers["Location"] == f"https://{PUBLIC}/"
    assert through_proxy(deployed, Host="other.example.org").get("/").status_code == 400


def test_guessing_a_password_is_limited_across_processes_addresses_and_host_headers(deployed):
    password = deployed.json("user", "add", "ada")["password"]

    def attempt(number, password="wrong"):
        client = through_proxy(deployed, f"192.0.2.{number}", Host=f"{PUBLIC}:{4000 + number}")
        return post_form(client, "/accounts/login/", login="ada", password=password).text

    with ThreadPoolExecutor(4) as pool:
        pages = list(pool.map(attempt, range(10, 26)))
    assert sum("are not correct" in page for page in pages) == 5
    assert "too many wrong passwords" in attempt(30, password)


def test_sign_ups_are_limited_for_each_address(deployed):
    def sign_up(address):
        return post_form(through_proxy(deployed, address), "/accounts/signup/").status_code

    assert [sign_up(f"10.0.0.{n}, 198.51.100.7") for n in range(5)] == [200, 200, 200, 429, 429]
    assert sign_up("198.51.100.8") == 200


def test_the_gpu_worker_is_given_neither_the_database_nor_the_secret():
    gpu = SERVICES["gpu"]
    assert "DATABASE_URL" not in gpu["environment"]
    assert ("env_file" in gpu, gpu["volumes"]) == (False, ["models:/models"])
    assert gpu["extra_hosts"] == ["host.docker.internal:host-gateway"]
    assert {"SHROOM_MODELS_IN_MEMORY", "HF_TOKEN", "HF_ENDPOINT"} <= gpu["environment"].keys()


@pytest.mark.parametrize(
    "setting",
    [
        "SHROOM_JOB_SECONDS=soon",
        "SHROOM_SITE_URL=example.org",
        "SHROOM_LOG_FORMAT=xml",
        "SHROOM_EMAIL_URL=mail",
    ],
)
def test_a_bad_setting_is_named(tmp_path, setting):
    name, value = setting.split("=")
    done = QuickSite(tmp_path).run("doctor", **{name: value})
    assert (done.returncode, done.stderr.startswith(f"Error: {name} must")) == (1, True)


def test_every_setting_is_documented():
    sources = [*ROOT.glob("*/shroom_*/**/*.py"), ROOT / "docker/compose.yaml"]
    used = {
        name
        for path in sources
        for name in re.findall(r'(?:"|\{)(SHROOM_[A-Z_]*[A-Z])[":]', path.read_text())
    }
    documented = set(
        re.findall(r"`(SHROOM_\w+)`", (ROOT / "docs/reference/settings.md").read_text())
    )
    assert used <= documented
