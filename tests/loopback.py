"""Servers on this computer, that stand in for the network."""

import hashlib
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


@contextmanager
def serving():
    """A function that starts a server for a handler. Its keywords become the server's attributes."""
    with ExitStack() as stack:

        def start(handler, **attributes):
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), handler))
            server.address = f"http://127.0.0.1:{server.server_port}"
            vars(server).update(clients=set(), requests=[], digest=None, index=f"{server.address}/simple", **attributes)
            threading.Thread(target=server.serve_forever, args=(0.05,)).start()
            stack.callback(server.shutdown)
            return server

        yield start


class Hub(BaseHTTPRequestHandler):
    """A mirror of Hugging Face, whose server has `revisions`: the weights' bytes for each. It is an HTTP proxy too."""

    def do_HEAD(self):
        self.server.requests.append((self.command, self.headers["Authorization"]))
        content = self.server.revisions.get(urlsplit(self.path).path.split("/")[-2], b"")
        self.send_response(200 if content else 404)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("X-Repo-Commit", "0" * 40)
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass
