"""What only a real socket can show: TLS, proxies and slow bodies. All on loopback."""

import json
import ssl
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme

from jenkins_cm.controller import handshake
from jenkins_cm.errors import ControllerError, ControllerUnusable, OutcomeUnknown
from tests.controller.scripted import controller
from tests.tools import passes


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        crumb = json.dumps({"crumbRequestField": "Jenkins-Crumb", "crumb": "c"}).encode()
        self.server.paths.append(self.path)
        self.send_response(200)
        self.send_header("X-Jenkins", "2.555.3")
        self.send_header("Content-Length", str(len(crumb) if "crumb" in self.path else 10**6))
        self.end_headers()
        if "crumb" in self.path:
            self.wfile.write(crumb)
            return
        with suppress(OSError):
            for _ in range(1000):
                self.wfile.write(b" ")
                time.sleep(0.01)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(tls=None):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.paths = []
    server.handle_error = lambda *arguments: None
    if tls:
        server.socket = tls.wrap_socket(server.socket, True, do_handshake_on_connect=False)
    server.url = f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(handshake, "PAUSES", (0.01,) * 3)


@pytest.fixture
def authority(tmp_path):
    ca = trustme.CA()
    ca.cert_pem.write_to_path(tmp_path / "ca.pem")
    return ca


@pytest.fixture
def tls(authority):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    return context


def version(url, **settings):
    with controller(url, **settings) as jenkins:
        return jenkins.version


def test_an_own_authority_is_trusted_only_when_named(tls, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONHTTPSVERIFY", "0")
    with serving(tls) as server:
        with pytest.raises(ControllerUnusable, match=r"is not trusted .*; set ca_file"):
            version(server.url)
        assert server.paths == []
        assert version(server.url, ca_file=tmp_path / "ca.pem") == "2.555.3"
        assert version(server.url, verify=False) == "2.555.3"


def openssl(folder, command):
    passes("openssl", *command.split(), cwd=folder)


def test_an_authority_made_with_plain_openssl_is_trusted_and_still_checked(tmp_path):
    key = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
    (tmp_path / "names").write_text("subjectAltName=IP:127.0.0.1")
    for name in ("ca", "other"):
        openssl(tmp_path, f"req -x509 {key} -subj /CN=CA -keyout {name}.key -out {name}.pem")
    openssl(tmp_path, f"req {key} -subj /CN=ci -keyout ci.key -out ci.csr")
    sign = "x509 -req -in ci.csr -CA ca.pem -CAkey ca.key -set_serial 1 -extfile names"
    openssl(tmp_path, f"{sign} -out ci.pem")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "ci.pem", tmp_path / "ci.key")
    with serving(context) as server:
        assert version(server.url, ca_file=tmp_path / "ca.pem") == "2.555.3"
        with pytest.raises(ControllerUnusable, match="not trusted"):
            version(server.url, ca_file=tmp_path / "other.pem")


def test_an_intermediate_authority_can_be_trusted_without_its_root(authority, tmp_path):
    intermediate = authority.create_child_ca()
    intermediate.cert_pem.write_to_path(tmp_path / "intermediate.pem")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    intermediate.issue_cert("127.0.0.1").configure_cert(context)
    with serving(context) as server:
        assert version(server.url, ca_file=tmp_path / "intermediate.pem") == "2.555.3"


def test_the_authorities_may_be_a_folder(tls, tmp_path, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path))
    with serving(tls) as server:
        with pytest.raises(ControllerUnusable, match="not trusted"):
            version(server.url)
        openssl(tmp_path, "rehash .")
        assert version(server.url) == "2.555.3"
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "gone"))
        assert version(server.url, ca_file=tmp_path) == "2.555.3"
        with pytest.raises(ControllerUnusable, match=r"gone cannot be read.*REQUESTS_CA_BUNDLE"):
            version(server.url)


def test_a_certificate_for_another_name_is_refused(authority, tmp_path):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("other.example.org").configure_cert(context)
    with serving(context) as server, pytest.raises(ControllerUnusable, match="not trusted"):
        version(server.url, ca_file=tmp_path / "ca.pem")


def test_a_client_certificate_is_presented(authority, tls, tmp_path):
    authority.configure_trust(tls)
    tls.verify_mode = ssl.CERT_REQUIRED
    issued = authority.issue_cert("client.example.org")
    files = {"client_cert": tmp_path / "client.pem", "client_key": tmp_path / "client.key"}
    issued.cert_chain_pems[0].write_to_path(files["client_cert"])
    issued.private_key_pem.write_to_path(files["client_key"])
    with serving(tls) as server:
        with pytest.raises(ControllerUnusable):
            version(server.url, ca_file=tmp_path / "ca.pem")
        assert version(server.url, ca_file=tmp_path / "ca.pem", **files) == "2.555.3"


@pytest.mark.parametrize("setting", ["ca_file", "client_cert"])
def test_a_file_that_is_no_certificate_is_named(setting, tmp_path):
    (tmp_path / "notes.txt").write_text("no certificate")
    with serving() as server, pytest.raises(ControllerUnusable, match=f"notes.txt.*{setting}"):
        version(server.url.replace("http", "https"), **{setting: tmp_path / "notes.txt"})


def test_https_to_a_plain_port_is_explained():
    with serving() as server, pytest.raises(ControllerUnusable, match="does not speak TLS"):
        version(server.url.replace("http", "https"))


def test_a_closed_port_is_explained():
    with serving() as server:
        pass
    with pytest.raises(ControllerUnusable, match="the connection was refused"):
        version(server.url)


def test_a_dribbling_body_cannot_outlast_the_timeout():
    with serving() as server, controller(server.url, timeout=0.2) as jenkins:
        with pytest.raises(ControllerError, match=r"no complete answer came within 0\.2 s"):
            jenkins.rest.item_xml("app")
        with pytest.raises(OutcomeUnknown):
            jenkins.rest.delete_item("app")


def test_a_proxy_is_used_for_other_hosts_and_never_for_loopback(monkeypatch):
    with serving() as proxy, serving() as local:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url)
        version(local.url)
        version("http://ci.invalid")
        assert proxy.paths == ["http://ci.invalid/crumbIssuer/api/json"]


@pytest.mark.parametrize(
    ("status", "said"),
    [
        (407, r"proxy refuses .*\(407\).*user and password in HTTPS_PROXY"),
        (403, r"proxy refuses .*\(403\).*NO_PROXY"),
        (502, r"its proxy cannot reach it \(502\)"),
    ],
)
def test_a_proxy_that_opens_no_tunnel_is_named_as_the_cause(monkeypatch, status, said):
    monkeypatch.setattr(Handler, "do_CONNECT", lambda self: self.send_error(status), raising=False)
    with serving() as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("https_proxy", proxy.url.replace("//", "//me:proxy-password@"))
        with pytest.raises(ControllerUnusable, match=said) as caught:
            version("https://ci.invalid")
    assert "proxy-password" not in str(caught.value)
