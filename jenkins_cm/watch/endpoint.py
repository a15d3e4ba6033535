"""Serves the page of the last cycle, /metrics, /healthz and /readyz."""

from __future__ import annotations

import re
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from jenkins_cm.change import Change
from jenkins_cm.errors import JenkinsCmError
from jenkins_cm.report.html import as_html
from jenkins_cm.report.prometheus import exposition
from jenkins_cm.report.result import Result
from jenkins_cm.watch.status import Status

_PLAIN = {"Content-Type": "text/plain; version=0.0.4; charset=utf-8"}
_PAGE = {"Content-Type": "text/html; charset=utf-8", "Cache-Control": "no-store"}


def address(text: str) -> tuple[str, int]:
    """Loopback, unless a host is named."""
    match = re.fullmatch(r"(?:(?:\[(.+)\]|([^:]*)):)?([0-9]{1,5})", text.strip())
    if not match or int(match[3]) > 65535:
        raise ValueError("expected PORT or HOST:PORT, such as 9118 or 0.0.0.0:9118")
    return match[1] or match[2] or "127.0.0.1", int(match[3])


@contextmanager
def serving(host: str, port: int, status: Callable[[], Status]) -> Iterator[str]:
    """Gives its URL."""

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            code, text = _answer(path, status())
            body = text.encode()
            self.send_response(code)
            for name, value in (_PAGE if (path, code) == ("/", 200) else _PLAIN).items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, format: str, *arguments: Any) -> None:
            """A probe every few seconds would drown the log."""

    class Server(ThreadingTCPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        allow_reuse_address = daemon_threads = True

        def handle_error(self, request: Any, client_address: Any) -> None:
            """A client that hangs up is no news."""

    shown = f"[{host}]" if ":" in host else host
    try:
        server = Server((host, port), Handler)
    except (OSError, ValueError, TypeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise JenkinsCmError(
            f"--listen: {shown}:{port} cannot be used ({reason}); choose another"
        ) from None
    with server:
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield f"http://{shown}:{server.server_address[1]}"
        finally:
            server.shutdown()


def _answer(path: str, status: Status) -> tuple[int, str]:
    if path == "/":
        if status.result is None:
            return 503, f"{status.unready()}\n"
        return 200, as_html(_without_values(status.result, status.unready()))
    if path == "/metrics":
        return 200, exposition(status.metrics())
    if path not in ("/healthz", "/readyz"):
        return 404, "there are /, /metrics, /healthz and /readyz\n"
    fault = status.unhealthy() if path == "/healthz" else status.unready()
    return (503, f"{fault}\n") if fault else (200, "ok\n")


def _without_values(result: Result, fault: str | None) -> Result:
    """The page has no login. A message or warning may quote a value, so only the log has those."""

    def counted(texts: Sequence[str], noun: str) -> list[str]:
        return [f"The log has {len(texts):,} {noun}{'s' * (len(texts) > 1)}."] * bool(texts)

    resources = [
        replace(
            each,
            changes=[Change(change.path, None, None) for change in each.changes],
            message="The log says why." if each.status == "failed" else None,
            warnings=counted(each.warnings, "warning"),
            location=None,
            saved_by=None,
        )
        for each in result.resources
    ]
    warnings = [f"Not ready: {fault}."] * bool(fault) + counted(result.warnings, "warning")
    errors = counted(result.errors, "error")
    return replace(result, resources=resources, errors=errors, warnings=warnings)
