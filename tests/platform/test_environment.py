"""Settings are read as they are written, and a bad one is refused by its name."""

import runpy

import pytest

from shroom_scoring import Refused


@pytest.fixture
def read(monkeypatch):
    def settings_with(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return runpy.run_module("shroom_platform.settings")

    return settings_with


pytestmark = pytest.mark.filterwarnings("ignore:.*found in sys.modules")


def test_a_dollar_is_no_reference_and_spaces_are_no_part_of_a_host(read):
    found = read(
        SHROOM_SECRET_KEY="$HOME",
        SHROOM_EMAIL_FROM="$HOME@example.org",
        SHROOM_ALLOWED_HOSTS=" a.example.org, b.example.org ,",
    )
    assert (found["SECRET_KEY"], found["DEFAULT_FROM_EMAIL"]) == ("$HOME", "$HOME@example.org")
    assert found["ALLOWED_HOSTS"][-2:] == ["a.example.org", "b.example.org"]


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("smtp://mail.example.org", (25, None, None, None)),
        ("smtp+tls://ada:a%2Fb@mail.example.org", (587, True, None, "a/b")),
        ("smtp+ssl://ada:a+b@c@mail.example.org/", (465, None, True, "a+b@c")),
        ("smtp+ssl://mail.example.org:2465", (2465, None, True, None)),
    ],
)
def test_a_mail_servers_port_follows_its_scheme(read, url, expected):
    found = read(SHROOM_EMAIL_URL=url)
    names = ("PORT", "USE_TLS", "USE_SSL", "HOST_PASSWORD")
    assert tuple(found.get(f"EMAIL_{name}") for name in names) == expected
    assert found["EMAIL_HOST"] == "mail.example.org"


@pytest.mark.parametrize(
    "setting",
    [
        "SHROOM_EMAIL_URL=smtp://",
        "SHROOM_EMAIL_URL=smtp://mail.example.org:port",
        "SHROOM_EMAIL_URL=smtp://[mail.example.org",
        "SHROOM_EMAIL_URL=smtp://ada:hunter2/x@mail.example.org",
        "SHROOM_EMAIL_URL=smtp://ada:12#hunter2@mail.example.org",
        "DATABASE_URL=localhost/shroom",
        "DATABASE_URL=mysql://localhost/shroom",
        "DATABASE_URL=postgresql://ada:hunter2@localhost:port/shroom",
    ],
)
def test_a_malformed_url_is_refused_without_its_password(read, setting):
    name, value = setting.split("=")
    with pytest.raises(Refused, match=f"{name} must be like") as refused:
        read(**{name: value})
    assert "hunter2" not in str(refused.value)
