"""Little plugins with no code in them, and an update site on loopback that offers them."""

import base64
import hashlib
import io
import json
import struct
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from jenkins_cm.resources.plugins.release import Release
from tests.support import FIXTURES


def ranked_versions():
    lines = (FIXTURES / "plugins/versions.txt").read_text().splitlines()[1:]
    return [(rank, version) for rank, line in enumerate(lines) for version in line.split(" | ")]


def empty_class(name):
    """The class file of `public class NAME {}`, with no constructor."""
    texts = (name.replace(".", "/").encode(), b"java/lang/Object")
    pool = b"".join(
        struct.pack(f">BH{len(text)}sBH", 1, len(text), text, 7, index)
        for index, text in zip((1, 3), texts, strict=True)
    )
    head = struct.pack(">IHHH", 0xCAFEBABE, 0, 52, 5)
    return head + pool + struct.pack(">7H", 0x21, 2, 4, 0, 0, 0, 0)


def archive(name, version, needs=(), classes=(), **headers):
    """`needs` holds `name:version`, with a closing `?` if optional. `Plugin_Class` is a header."""
    fields = {
        "Manifest-Version": "1.0",
        "Short-Name": name,
        "Long-Name": name,
        "Plugin-Version": version,
        "Jenkins-Version": "2.400",
        "Plugin-Dependencies": ",".join(needs).replace("?", ";resolution:=optional"),
    } | {key.replace("_", "-"): value for key, value in headers.items()}
    lines = (f"{key}: {value}" for key, value in fields.items() if value)
    folded = ("\r\n ".join(line[at : at + 70] for at in range(0, len(line), 70)) for line in lines)
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as zipped:
        zipped.writestr(zipfile.ZipInfo("META-INF/MANIFEST.MF"), "\r\n".join(folded) + "\r\n\r\n")
        for one in classes:
            zipped.writestr(f"WEB-INF/classes/{one.replace('.', '/')}.class", empty_class(one))
    return data.getvalue()


class PluginSite:
    """Laid out like updates.jenkins.io. The version published last is the one that it lists."""

    def __init__(self):
        self.files = {}
        self.listed = {}
        self.releases = {}
        self.has_releases = True
        """Whether it serves plugin-versions.json."""
        self.warnings = []
        self.deprecations = {}
        self.downloads = []
        self.requests = []
        self.faults = {}
        """By the end of a path, what its next requests meet: a status, `cut` or `corrupt`."""
        self.login = None
        """`user:password`, if it takes one."""
        self.logins = []
        self.moved_to = None
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                basic = f"Basic {base64.b64encode((site.login or '').encode()).decode()}"
                site.requests.append(path := self.path.partition("?")[0])
                if site.login and self.headers["Authorization"] != basic:
                    self.send_error(401)
                    return
                site.logins.append(self.headers["Authorization"])
                if site.moved_to and not path.endswith(".json"):
                    self.send_response(302)
                    self.send_header("Location", site.moved_to)
                    self.end_headers()
                    return
                body = site._body(path)
                waiting = (left for end, left in site.faults.items() if left and path.endswith(end))
                fault = next(waiting, [None]).pop(0)
                if isinstance(fault, int) or body is None:
                    self.send_error(fault or 404)
                    return
                self.send_response(200)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write({"cut": body[:20], "corrupt": body[::-1]}.get(fault, body))

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def publish(self, name, version, needs=(), **headers):
        """Returns the archive's URL and its checksum."""
        path = f"/download/plugins/{name}/{version}/{name}.hpi"
        self.files[path] = archive(name, version, needs, **headers)
        release = Release.from_archive(self.files[path], path)
        self.listed[name] = {
            "name": name,
            "version": version,
            "url": self.url + path,
            "sha256": base64.b64encode(hashlib.sha256(self.files[path]).digest()).decode(),
            "requiredCore": release.required_core,
            "dependencies": [
                {"name": one.name, "version": one.version, "optional": one.optional}
                for one in release.dependencies
            ],
        }
        self.releases.setdefault(name, {})[version] = self.listed[name]
        return self.url + path, release.sha256

    def warn(self, id, name, pattern):
        """A security warning for the versions that match."""
        self.warnings.append(
            {
                "id": id,
                "type": "core" if name == "core" else "plugin",
                "name": name,
                "message": "Stored XSS vulnerability",
                "url": f"{self.url}/advisory/{id}",
                "versions": [{"pattern": pattern}],
            }
        )

    def mirror(self, login):
        """Another server with the same files, which passes the data on with this one's URLs."""
        other = PluginSite()
        other.login, other.files, other.listed = login, self.files, self.listed
        other.releases, other.warnings = self.releases, self.warnings
        return other

    def _body(self, path):
        if path == "/update-center.json":
            core = {"name": "core", "version": "2.500", "url": f"{self.url}/jenkins.war"}
            data = {"updateCenterVersion": "1", "id": "default", "core": core}
            data |= {"warnings": self.warnings, "deprecations": self.deprecations}
            return f"updateCenter.post(\n{json.dumps(data | {'plugins': self.listed})}\n);".encode()
        if path == "/current/plugin-versions.json" and self.has_releases:
            return json.dumps({"plugins": self.releases, "updateCenterVersion": "1"}).encode()
        if path.endswith(".hpi"):
            self.downloads.append(path)
        return self.files.get(path)
