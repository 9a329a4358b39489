"""An OpenID Connect provider on loopback, which signs in whoever its `claims` describe."""

import hashlib
import json
import threading
import time
from base64 import urlsafe_b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt

CLIENT_ID, SECRET = "shroom", "a-secret-that-is-long-enough-to-sign-with"


class Provider(ThreadingHTTPServer):
    claims: dict[str, object]
    asked: dict[str, str]
    """The query of the last request to sign in."""

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}"


class _Handler(BaseHTTPRequestHandler):
    server: Provider

    def do_GET(self) -> None:
        address, provider = urlsplit(self.path), self.server
        if address.path == "/authorization":
            provider.asked = asked = dict(parse_qsl(address.query))
            query = urlencode({"code": "code", "state": asked["state"]})
            self._answer(302, {}, Location=f"{asked['redirect_uri']}?{query}")
        elif address.path == "/userinfo":
            self._answer(200, provider.claims)
        else:
            names = ("authorization", "token", "userinfo")
            endpoints = {f"{name}_endpoint": f"{provider.url}/{name}" for name in names}
            self._answer(200, {"issuer": provider.url, "jwks_uri": provider.url, **endpoints})

    def do_POST(self) -> None:
        provider = self.server
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        proof = urlsafe_b64encode(hashlib.sha256(sent["code_verifier"].encode()).digest())
        expected = (SECRET, provider.asked["code_challenge"])
        if (sent["client_secret"], proof.decode().rstrip("=")) != expected:
            self._answer(401, {"error": "invalid_client"})
            return
        now = int(time.time())
        claims = {"iss": provider.url, "aud": CLIENT_ID, "iat": now, "exp": now + 600}
        if "nonce" in provider.asked:
            claims["nonce"] = provider.asked["nonce"]
        id_token = jwt.encode(provider.claims | claims, SECRET)
        self._answer(200, {"access_token": "access", "id_token": id_token})

    def _answer(self, status: int, body: object, **headers: str) -> None:
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments: object) -> None:
        pass


@contextmanager
def identity_provider() -> Iterator[Provider]:
    with Provider(("127.0.0.1", 0), _Handler) as provider:
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        try:
            yield provider
        finally:
            provider.shutdown()
