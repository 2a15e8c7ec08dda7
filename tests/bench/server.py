"""A keep-alive server that costs as little as it can. It prints its port.

An argument is the seconds that each answer takes.
"""

import socketserver
import sys
import time

ANSWER = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
DELAY = float(sys.argv[1]) if sys.argv[1:] else 0


class Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        for line in self.rfile:
            if line == b"\r\n":
                if DELAY:
                    time.sleep(DELAY)
                self.wfile.write(ANSWER)


if __name__ == "__main__":
    socketserver.TCPServer.request_queue_size = 64
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        print(server.server_address[1], flush=True)
        server.serve_forever()
