"""A small stand-in for the hub, on this machine. It serves the random checkpoints; the owner picks a fault."""

import hashlib
import json
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

from tests.support.paths import CHECKPOINTS, REFERENCE

GGUF_FILES = dict.fromkeys(
    ("many-Q8_0.gguf", "mmproj-Q8_0.gguf", "many-Q4_K_M.gguf", "many.Q4_K.gguf"), REFERENCE / "gguf" / "qwen3.gguf"
)


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        repository, _, rest = self.path.partition("/resolve/")
        (owner, name), file = repository.split("/")[-2:], rest.partition("/")[2]
        path = GGUF_FILES.get(file, CHECKPOINTS / name / file)
        self.server.requests.append((self.command, file))
        errors = {"gated": (403, "GatedRepo"), "nobody": (404, "RepoNotFound")}
        missing = not path.exists() or (owner == "pickled" and file.endswith(".safetensors"))
        status, code = errors.get(owner, (404, "" if owner == "mirror" else "EntryNotFound") if missing else (200, ""))
        if self.headers.get("Authorization") == "Bearer expired":
            status, code = 401, ""
        body = path.read_bytes() if status == 200 else b""
        if owner == "odd":
            body = body.replace(b'"gpt2"', b'"mamba"')
        self.endless = owner == "slow" and file.endswith(".safetensors")
        self.send_response(status)
        headers = {"X-Repo-Commit": "a" * 40, "ETag": f'"{hashlib.sha1(body).hexdigest()}"', "X-Error-Code": code}
        if owner == "mirror" and missing:
            headers = {}
        for header, value in (headers | {"Content-Length": 2**30 if self.endless else len(body)}).items():
            self.send_header(header, str(value))
        self.end_headers()
        return body

    def list_files(self):
        owner = self.path.split("/")[3]
        files = [{"rfilename": file, "size": 10**15 if owner == "huge" else 10**5} for file in GGUF_FILES]
        body = json.dumps({"id": f"{owner}/many-GGUF", "siblings": files}).encode()
        self.server.requests.append((self.command, ""))
        self.send_response(404 if owner == "nobody" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        if self.path.startswith("/api/models/"):
            self.list_files()
            return
        self.wfile.write(self.do_HEAD())
        if self.endless:
            with suppress(OSError):
                for _ in range(500):
                    self.wfile.write(bytes(2**20))
                    self.server.dropped.wait(0.01)
                return
            self.server.dropped.set()

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.dropped = [], Event()
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
