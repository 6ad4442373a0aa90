"""A private registry for Python, npm, cargo and go. Its index and its files are on two ports."""

import base64
import hashlib
import io
import json
import tarfile
import threading
import zipfile
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

GO_MODULE = "example.test/bell"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        self.server.requests.append(path)
        kind, body = self.server.pages.get(path, ("text/plain", None))
        self.send_response(404 if body is None else 302 if kind == "redirect" else 200)
        self.send_header(*(("location", body.decode()) if kind == "redirect" else ("content-type", kind)))
        self.send_header("cache-control", "max-age=3600")
        self.send_header("content-length", str(len(body or b"")))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body or b"")

    do_HEAD = do_GET

    def log_message(self, *args):
        pass


class Site(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages, self.requests = {}, []
        self.place = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.place}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *args):
        self.shutdown()
        super().__exit__(*args)

    def serve(self, path, body, kind="application/octet-stream"):
        self.pages[path] = (kind, body.encode() if isinstance(body, str) else body)
        return self.url + path


class Registry(ExitStack):
    """It has one package, `bell`, whose `ring` gives "ding"."""

    def __init__(self):
        super().__init__()
        self.index, self.files = self.enter_context(Site()), self.enter_context(Site())
        self.hosts = sorted([self.index.place, self.files.place])
        for publish in (self._for_python, self._for_npm, self._for_cargo, self._for_go):
            publish()

    def _for_python(self):
        about = "bell-1.0.dist-info"
        files = {
            "bell.py": 'def ring():\n    return "ding"\n\n\ndef main():\n    print(ring(), __file__)\n',
            f"{about}/METADATA": "Metadata-Version: 2.1\nName: bell\nVersion: 1.0\n",
            f"{about}/WHEEL": "Wheel-Version: 1.0\nGenerator: test\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            f"{about}/entry_points.txt": "[console_scripts]\nring = bell:main\n",
        }
        wheel = _zip(files | {f"{about}/RECORD": "".join(f"{name},,\n" for name in (*files, f"{about}/RECORD"))})
        url = self.files.serve(f"/{(name := 'bell-1.0-py3-none-any.whl')}", wheel)
        link = f'<a href="{url}#sha256={hashlib.sha256(wheel).hexdigest()}">{name}</a>'
        self.index.serve("/simple/bell/", f"<!DOCTYPE html><html><body>{link}</body></html>", "text/html")

    def _for_npm(self):
        """When it is installed, it takes its sound from the project's `sound.txt`, as a code generator would."""
        manifest = {"name": "bell", "version": "1.0.0", "scripts": {"postinstall": "node make.js"}}
        making = 'const fs = require("fs"), own = `${process.env.INIT_CWD}/sound.txt`;\n'
        making += (
            'if (fs.existsSync(own)) fs.writeFileSync("index.js", `exports.ring = () => "${fs.readFileSync(own)}";`);'
        )
        files = {"package.json": json.dumps(manifest), "index.js": 'exports.ring = () => "ding";', "make.js": making}
        archive = _tar({f"package/{name}": text for name, text in files.items()})
        dist = {
            "tarball": self.files.serve("/bell-1.0.0.tgz", archive),
            "integrity": f"sha512-{base64.b64encode(hashlib.sha512(archive).digest()).decode()}",
            "shasum": hashlib.sha1(archive).hexdigest(),
        }
        listing = {"name": "bell", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": manifest | {"dist": dist}}}
        self.index.serve("/npm/bell", json.dumps(listing), "application/json")

    def _for_cargo(self):
        manifest, code = '[package]\nname = "bell"\nversion = "1.0.0"\n', 'pub fn ring() -> &\'static str { "ding" }'
        crate = _tar({"bell-1.0.0/Cargo.toml": manifest, "bell-1.0.0/src/lib.rs": code})
        self.files.serve("/crates/bell/1.0.0/download", crate)
        self.index.serve("/cargo/config.json", json.dumps({"dl": f"{self.files.url}/crates"}))
        entry = {"name": "bell", "vers": "1.0.0", "deps": [], "features": {}, "yanked": False}
        self.index.serve("/cargo/be/ll/bell", json.dumps(entry | {"cksum": hashlib.sha256(crate).hexdigest()}))

    def _for_go(self):
        module, code = f"module {GO_MODULE}\n", 'package bell\n\nfunc Ring() string { return "ding" }\n'
        archive = _zip({f"{GO_MODULE}@v1.0.0/go.mod": module, f"{GO_MODULE}@v1.0.0/bell.go": code})
        version = f"/go/{GO_MODULE}/@v/v1.0.0"
        self.index.serve(f"{version}.info", '{"Version": "v1.0.0"}')
        self.index.serve(f"{version}.mod", module)
        self.index.serve(f"{version}.zip", self.files.serve("/bell.zip", archive), "redirect")


def _zip(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def _tar(files):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mtime = len(text.encode()), 1_700_000_000
            archive.addfile(entry, io.BytesIO(text.encode()))
    return data.getvalue()
