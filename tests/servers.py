"""A real HTTP server on this machine, which tells what it was sent."""

import base64
import gzip
import hashlib
import json
import select
import socket
import ssl
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest
import trustme
from wsproto import ConnectionType
from wsproto.connection import Connection
from wsproto.events import CloseConnection, Ping, Pong, TextMessage


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        if self.path == "/count":
            self.count_body()
            return
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = body.decode(errors="surrogateescape")
        self.server.methods.append(self.command)
        self.server.visits[self.path] += 1
        self.server.requests.append((self.path, self.headers, body, self.client_address))
        # As a proxy, it answers for any host.
        _, route, rest = f"{self.path.removeprefix('http://api.invalid')}/".split("/", 2)
        with suppress(OSError):
            getattr(self, f"route_{route}", self.route_echo)(rest.rstrip("/"))

    do_GET = do_POST = do_PUT = do_DELETE = do_HEAD = answer

    def send(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def do_CONNECT(self):
        """As a proxy, it ends each tunnel at itself."""
        self.server.visits[self.path] += 1
        self.send(200)
        self.close_connection = True
        with socket.create_connection(self.server.server_address) as far, suppress(OSError):
            ends = {self.connection: far, far: self.connection}
            while data := (ready := select.select(list(ends), [], [])[0][0]).recv(1 << 16):
                ends[ready].sendall(data)

    def count_body(self):
        left = length = int(self.headers["Content-Length"])
        while left and (piece := self.rfile.read(min(left, 1 << 20))):
            left -= len(piece)
        self.send(200, str(length - left).encode())

    def route_echo(self, _):
        about = {"path": self.path, "cookie": self.headers.get("Cookie")}
        self.send(200, json.dumps(about).encode(), Content_Type="application/json")

    def route_status(self, code):
        self.send(int(code), b"some\r\nbody\n", Location="/echo")

    def route_login(self, _):
        self.send(204, Set_Cookie="session=s1; Path=/")

    def route_set(self, cookie):
        self.send(204, Set_Cookie=unquote(cookie))

    def route_private(self, _):
        """A good token earns a cookie, which then lets anyone in."""
        if self.headers["Authorization"] == "good" or "pass=1" in self.headers.get("Cookie", ""):
            return self.send(200, Set_Cookie="pass=1; Path=/")
        return self.send(401)

    def route_redirect(self, rest):
        code, _, location = rest.partition("/")
        self.send(int(code), b"moved", Location=unquote(location) or self.path)

    def route_canned(self, name):
        """The status, body and headers that the test left under this name."""
        status, body, headers = self.server.canned[name]
        self.send(status, body, **headers)

    def route_hangup(self, code):
        """It closes the connection, unannounced, once the next request is on its way."""
        self.send(int(code))
        self.server.lost.append(self.rfile.readline().decode().strip())
        self.close_connection = True

    def route_vanish(self, _):
        self.close_connection = True

    def route_together(self, _):
        self.server.barrier.wait(30)
        self.send(200)

    def route_events(self, _):
        """Three events, and then none for ever."""
        self.close_connection = True
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for n, kind in enumerate(["step", "done", "late"]):
            self.wfile.write(f'id: {n}\nevent: {kind}\ndata: {{"n": {n}}}\n\n: ping\n\n'.encode())
        self.rfile.read(1)

    def route_socket(self, name):
        """A WebSocket that echoes each message, unless it is an order. Headers may be canned."""
        key = self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        accept = base64.b64encode(hashlib.sha1(key.encode()).digest()).decode()
        usual = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec_WebSocket_Accept": accept}
        self.send(101, **usual | self.server.canned.get(name, {}))
        self.close_connection = True
        protocol, text = Connection(ConnectionType.SERVER), ""
        while data := self.rfile.read1(1 << 16):
            protocol.receive_data(data)
            for event in protocol.events():
                if isinstance(event, CloseConnection):
                    return
                if isinstance(event, Pong):
                    self.wfile.write(protocol.send(TextMessage("ponged")))
                elif isinstance(event, TextMessage):
                    text += event.data
                    if event.message_finished:
                        self.server.messages.append(text)
                        self.obey(text, protocol)
                        text = ""

    def obey(self, text, protocol):
        orders = {"bye": CloseConnection(1000, "as asked"), "ping": Ping()}
        if text.startswith("close "):
            orders[text] = CloseConnection(int(text[6:]), "as asked")
        if text == "drop":
            self.connection.shutdown(socket.SHUT_RDWR)
        if text == "garble":
            self.wfile.write(b"\xff\x00")
        while text == "flood":
            self.wfile.write(protocol.send(TextMessage("y" * 50_000, message_finished=False)))
        self.wfile.write(protocol.send(orders.get(text, TextMessage(text))))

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
def serving(context=None, kind=ThreadingHTTPServer):
    with kind(("127.0.0.1", 0), Handler) as server:
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.visits, server.requests = Counter(), []
        server.methods, server.messages, server.lost, server.canned = [], [], [], {}
        server.url = f"{'https' if context else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def server():
    with serving() as server:
        yield server


@pytest.fixture
def other_server():
    with serving() as server:
        yield server


@pytest.fixture
def secure_server(project):
    """In the fixture of the suite `s`, `ca.pem` vouches for it, and it takes `me.pem` as a caller.

    Its `context` asks for no certificate until a test says so.
    """
    authority = trustme.CA()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1", "api.invalid").configure_cert(context)
    authority.configure_trust(context)
    caller = authority.issue_cert("caller.test")
    files = {
        "ca.pem": authority.cert_pem,
        "ca.key": authority.private_key_pem,
        "me.pem": caller.cert_chain_pems[0],
        "me.key": caller.private_key_pem,
    }
    for name, blob in files.items():
        project.write(f"s/fixture/{name}", blob.bytes())
    with serving(context) as server:
        server.context = context
        yield server
