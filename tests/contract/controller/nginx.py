"""A real nginx on loopback, in front of the controller under test."""

import socket
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

from tests.contract.target import eventually
from tests.tools import tool

_CONFIG = """\
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    access_log access.log;
    upstream inner {{ server {upstream}; }}
    server {{
        listen 127.0.0.1:{port};
        proxy_http_version 1.1;
        {directives}
        location {prefix}/ {{ proxy_pass http://inner{path}; }}
    }}
}}
"""


@contextmanager
def nginx(folder, url, directives="", prefix=""):
    """Yields the address that stands for `url`. A `prefix` is stripped from each request."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    inner = urlsplit(url)
    folder.mkdir(exist_ok=True)
    (folder / "nginx.conf").write_text(
        _CONFIG.format(
            upstream=inner.netloc,
            port=port,
            directives=directives,
            prefix=prefix or inner.path,
            path=f"{inner.path}/" if prefix else "",
        )
    )

    def listens():
        assert server.poll() is None, (folder / "error.log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    command = [tool("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "error.log"]
    with subprocess.Popen(command) as server:
        try:
            eventually(listens)
            yield f"http://127.0.0.1:{port}{prefix or inner.path}"
        finally:
            server.terminate()
