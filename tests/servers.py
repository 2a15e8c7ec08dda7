"""A real HTTP server on this machine, which tells what it was sent."""

import gzip
import json
import ssl
import subprocess
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from harness import require


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.server.visits[self.path] += 1
        self.server.requests.append((self.path, self.headers, body, self.client_address))
        _, route, rest = f"{self.path}/".split("/", 2)
        with suppress(OSError):
            getattr(self, f"route_{route}", self.route_echo)(rest.rstrip("/"))

    do_GET = do_POST = do_DELETE = do_HEAD = answer

    def send(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def route_echo(self, _):
        about = {"path": self.path, "cookie": self.headers.get("Cookie")}
        self.send(200, json.dumps(about).encode(), Content_Type="application/json")

    def route_status(self, code):
        self.send(int(code), b"some\r\nbody\n", Location="/echo")

    def route_login(self, _):
        self.send(204, Set_Cookie="session=s1; Path=/")

    def route_latin(self, _):
        self.send(200, b"caf\xe9", Content_Type="text/plain; charset=latin-1")

    def route_third(self, name):
        is_up = self.server.visits[self.path] >= 3
        self.send(200 if is_up else 503, f"{name} is {'up' if is_up else 'starting'}".encode())

    def route_packed(self, _):
        self.send(200, gzip.compress(bytes(1 << 22)), Content_Encoding="gzip")

    def route_drop(self, _):
        self.send(200, b"half", Content_Length=99)
        self.close_connection = True

    def route_silent(self, _):
        self.rfile.read(1)

    def route_drip(self, _):
        self.send(200, b"so far", Content_Length=10**12)
        while True:
            time.sleep(0.05)
            self.wfile.write(b".")

    def route_flood(self, _):
        self.send(200, Content_Length=10**12)
        while True:
            self.wfile.write(b"y\n" * 50_000)

    def log_message(self, *_):
        pass


@contextmanager
def serving(context=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.visits, server.requests = Counter(), []
        server.url = f"{'https' if context else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def server():
    with serving() as server:
        yield server


@pytest.fixture
def secure_server(project):
    """Its certificate is `ca.pem` in the fixture of the suite `s`."""
    require("openssl")
    certificate, key = project.write("s/fixture/ca.pem", ""), project / "key.pem"
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
        " -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run([*command.split(), "-out", certificate, "-keyout", key], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with serving(context) as server:
        yield server
