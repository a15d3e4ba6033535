"""A threaded, keep-alive HTTP listener on loopback that starts and stops at once."""

from __future__ import annotations

import select
import socket
import struct
import threading
from collections.abc import Callable
from contextlib import suppress
from http.client import responses
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import parse_qsl

from jenkins_cm.sandbox.web.messages import Request, Response
from jenkins_cm.sandbox.web.pages import container_page

HOST = "127.0.0.1"
MAX_BODY = 256 * 2**20


class Connection(BaseHTTPRequestHandler):
    """One client's socket, with the ways to end a request on it."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Listener

    def _receive(self) -> None:
        try:
            body = self._body()
        except ValueError:
            self.close_connection = True
            self.send(container_page(400))
            return
        path, _, query = self.path.partition("?")
        headers = {name.lower(): value for name, value in self.headers.items()}
        parameters = dict(parse_qsl(query, keep_blank_values=True))
        self.server.answer(Request(self.command, path, parameters, headers, body), self)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = _receive

    def _body(self) -> bytes:
        if self.headers.get("Transfer-Encoding", "").lower() != "chunked":
            return self._read(int(self.headers.get("Content-Length", 0)), MAX_BODY)
        body = bytearray()
        while size := int(self.rfile.readline(100).partition(b";")[0], 16):
            body += self._read(size, MAX_BODY - len(body))
            self.rfile.readline(100)
        self.rfile.readline(100)
        return bytes(body)

    def _read(self, size: int, room: int) -> bytes:
        if not 0 <= size <= room or len(data := self.rfile.read(size)) < size:
            raise ValueError("the body is too long, or ends early")
        return data

    def send(self, response: Response, *, cut_off: bool = False) -> None:
        body = response.body.encode(response.encoding, "replace")
        headers = response.headers | {"Content-Length": str(len(body) or int(cut_off))}
        lines = [f"HTTP/1.1 {response.status} {responses.get(response.status, '')}"]
        lines += (f"{name}: {' '.join(value.splitlines())}" for name, value in headers.items())
        if cut_off:
            body = body[: len(body) // 2]
            self.close_connection = True
        head = "\r\n".join(lines).encode("latin-1", "replace") + b"\r\n\r\n"
        self.wfile.write(head if self.command == "HEAD" else head + body)

    def reset(self) -> None:
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close_connection = True

    def stall(self, seconds: float) -> None:
        """Say nothing. The socket turns readable when either side hangs up."""
        select.select([self.connection], [], [], seconds)
        self.close_connection = True

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are logged by the sandbox, not on standard error."""


class Listener(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, port: int, answer: Callable[[Request, Connection], None]) -> None:
        super().__init__((HOST, port), Connection)
        self.answer = answer
        self.port: int = self.server_address[1]
        self._clients: set[socket.socket] = set()
        self._closing = False
        self._thread = threading.Thread(target=self._accept, name="sandbox", daemon=True)
        self._thread.start()

    def _accept(self) -> None:
        # Not `serve_forever`, which polls and so takes half a second to stop.
        while not self._closing:
            with suppress(OSError):
                client, address = self.get_request()
                self._clients.add(client)
                self.process_request(client, address)

    def finish_request(self, request: Any, client_address: Any) -> None:
        with suppress(OSError):
            super().finish_request(request, client_address)

    def shutdown_request(self, request: Any) -> None:
        # No orderly shutdown first: it would turn a reset into a plain close.
        self._clients.discard(request)
        request.close()

    def hang_up(self) -> None:
        for client in self._clients.copy():
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._closing = True
        with suppress(OSError):
            socket.create_connection((HOST, self.port), timeout=1).close()
        self._thread.join()
        self.server_close()
        self.hang_up()
