"""The program's HTTP side: it gives the answer that is on file for the last segment of the path."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from laws.corpus import Answer

NOT_FOUND = Answer('{"error": "not found"}', status=404)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(errors="replace")
        *_, route, key = ["", *unquote(urlsplit(self.path).path).split("/")]
        answer = self.server.answers.get(key, NOT_FOUND)
        if route == "moved":
            answer = Answer(status=302, headers=(("Location", f"/ask/{key}"),))
        elif route == "mirror":
            answer = Answer(json.dumps([self.path, dict(self.headers), body]))
        elif route == "private":
            answer = self.admit(key)
        with suppress(OSError):
            self.send(answer)

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def admit(self, key):
        """A session outranks a token, as it does in many servers."""
        if f"{key}=open" in self.headers.get("Cookie", ""):
            return Answer()
        token = self.headers.get("X-Caller", "")
        answer = self.server.answers.get(f"{key}-{token}", Answer(status=401))
        session = [("Set-Cookie", f"{key}=open; Path=/")] * (not answer.status)
        return answer._replace(headers=session)

    def send(self, answer):
        body = answer.out.encode()
        kind = "application/json" if body[:1] in (b"{", b"[") else "text/plain"
        self.send_response_only(answer.status or 200)
        for name, value in {"Content-Type": kind, **dict(answer.headers)}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def answering():
    with Server(("127.0.0.1", 0), Handler) as server:
        server.answers, server.url = {}, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()
