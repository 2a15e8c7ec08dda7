"""A deferred request is paid with its body after a killed run too."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from harness import case


def test_recovery_sends_the_body(project):
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append((self.path, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    owing = case("echo 7", "<<id: int>>", directives=['%defer POST /drop {"id": <<id>>}'])
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        base = f"%base http://127.0.0.1:{server.server_port}\n"
        project.write("c/t.txt", base + owing + case("kill -KILL $PPID"))
        project.run("c", "--events", "log")
        assert received == []
        outcome = project.run("c", "--recover", "log")
        server.shutdown()
    assert (outcome.code, received) == (0, [("/drop", b'{"id": 7}')])
