"""A blog's host on the loopback address, which can be told to fail."""

from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Event, Thread


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        fault = self.server.faults.get(self.path.rpartition("/")[2])
        with suppress(ConnectionError):
            if fault == "fails":
                self.send_error(503)
            elif fault == "is damaged":  # And the browser may keep it for an hour.
                self.send_response(200)
                self.send_header("Content-Type", self.guess_type(self.path))
                self.end_headers("max-age=3600")
                self.wfile.write(b"{ damaged")
            elif self.server.is_hurried and self.path.endswith("download.js"):
                self.send_response(200)
                self.send_header("Content-Type", "text/javascript")
                self.end_headers()
                script = Path(self.translate_path(self.path)).read_bytes()
                self.wfile.write(script.replace(b"STALL_MS = 15000", b"STALL_MS = 3000"))
            elif fault:  # It begins, and then waits for `release`.
                with self.send_head() as file:
                    self.wfile.write(file.read(100))
                    self.wfile.flush()
                    self.server.release.wait()
                    self.wfile.write(file.read())
            else:
                super().do_GET()

    def end_headers(self, caching="no-store"):
        self.send_header("Cache-Control", caching)
        super().end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def hosting(site):
    """The site is not at the top of its host."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=site.parent)) as server:
        server.faults, server.release, server.is_hurried = {}, Event(), False
        server.home = f"http://127.0.0.1:{server.server_port}/{site.name}/"
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.release.set()
        server.shutdown()
