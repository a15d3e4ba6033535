"""One HTTP exchange, bounded in time and size. Knows nothing of Jenkins."""

from __future__ import annotations

import os
import re
import socket
import ssl
import time
from collections.abc import Iterator, Mapping
from typing import Any, Literal

import requests
import urllib3
from requests.adapters import HTTPAdapter

from jenkins_cm.controller.connection import Connection
from jenkins_cm.controller.reply import Reply
from jenkins_cm.errors import ControllerError, ControllerUnusable

MAX_REPLY_BYTES = 64 * 1024 * 1024
CONNECT_TIMEOUT = 10.0
# http.client gives a proxy's answer to CONNECT only as this text.
_NO_TUNNEL = re.compile(r"Tunnel connection failed: (\d{3})")


class Broken(Exception):
    """No whole answer came. Only an `unsent` request is sure to have had no effect."""

    def __init__(self, kind: Literal["unsent", "stalled", "lost"], cause: str) -> None:
        super().__init__(cause)
        self.kind = kind


class TooLarge(ControllerError):
    """The answer is past the limit."""


class Transport:
    """A pool of connections to one server, safe to share between threads.

    It uses requests' adapter without its Session, which would follow redirects, resolve `..` in
    names, and read netrc and the proxy variables again for every request.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.abandoned = False
        self._url = connection.base_url
        self._proxies: dict[str, str] = {}
        if not connection.is_loopback:
            self._proxies = dict(requests.utils.get_environ_proxies(self._url))
        self._secure = self._url.startswith("https:")
        self._adapter = _Adapter(_tls(connection) if self._secure else None, connection.pool_size)

    def close(self) -> None:
        self._adapter.close()

    def exchange(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes | None, timeout: float
    ) -> Reply:
        if self.abandoned:
            raise ControllerUnusable("The run has ended")
        request = requests.PreparedRequest()
        request.method, request.url, request.body = method, url, body
        request.headers = requests.structures.CaseInsensitiveDict(headers)
        if method != "GET":
            request.headers["Content-Length"] = str(len(body or b""))
        deadline = time.monotonic() + timeout
        try:
            response = self._adapter.send(
                request,
                stream=True,
                timeout=(min(timeout, CONNECT_TIMEOUT), timeout),
                verify=self._connection.verify,
                proxies=self._proxies,
            )
            with response:
                content = b"".join(self._chunks(response.raw, deadline))
        except (OSError, urllib3.exceptions.HTTPError) as error:
            raise self._explain(error, timeout) from None
        return Reply(
            url,
            response.status_code,
            dict(response.headers.lower_items()),
            content,
            tuple(line.partition(";")[0] for line in response.raw.headers.getlist("Set-Cookie")),
        )

    def _chunks(self, raw: Any, deadline: float) -> Iterator[bytes]:
        size = 0
        # read1 returns whatever has come, so a body that dribbles cannot outlast the deadline.
        while chunk := raw.read1(1 << 18, decode_content=True):
            size += len(chunk)
            if size > MAX_REPLY_BYTES:
                raise TooLarge(
                    f"an answer from {self._url} is larger than the limit of "
                    f"{MAX_REPLY_BYTES >> 20} MiB"
                )
            if time.monotonic() > deadline:
                raise TimeoutError
            yield chunk

    def _explain(self, error: BaseException, timeout: float) -> Exception:
        causes = list(_causes(error))

        def among(*kinds: type[BaseException]) -> Any:
            return next((cause for cause in causes if isinstance(cause, kinds)), None)

        if untrusted := among(ssl.SSLCertVerificationError):
            return ControllerUnusable(
                f"The certificate of {self._url} is not trusted ({untrusted.verify_message})",
                "set ca_file to its authority's certificate, or use the name that it was made for",
            )
        reason = getattr(among(ssl.SSLError), "reason", None) or ""
        if "ALERT" in reason and ("CERTIFICATE" in reason or "UNKNOWN_CA" in reason):
            return ControllerUnusable(
                f"{self._url} wants a client certificate that it trusts",
                "set client_cert and client_key",
            )
        if reason in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"):
            return ControllerUnusable(f"{self._url} does not speak TLS", "try http:// in the url")
        if among(requests.exceptions.InvalidSchema, requests.exceptions.InvalidURL):
            return ControllerUnusable(
                f"{self._url} or the proxy for it is not a usable address",
                "check the url, HTTPS_PROXY and HTTP_PROXY",
            )
        if refused := next(filter(None, (_NO_TUNNEL.match(str(each)) for each in causes)), None):
            if (status := refused[1]).startswith("5"):
                return Broken("unsent", f"its proxy cannot reach it ({status})")
            return ControllerUnusable(
                f"The proxy refuses to connect to {self._url} ({status})",
                "check the user and password in HTTPS_PROXY"
                if status == "407"
                else "allow that host on the proxy, or add it to NO_PROXY",
            )
        if among(urllib3.exceptions.ProxyError) and among(urllib3.exceptions.ConnectTimeoutError):
            return Broken("unsent", "its proxy cannot be reached")
        if among(socket.gaierror):
            return Broken("unsent", "its host name is unknown")
        if among(ConnectionRefusedError):
            return Broken("unsent", "the connection was refused")
        if among(urllib3.exceptions.ConnectTimeoutError):
            return Broken("unsent", "no connection could be made")
        if among(TimeoutError, urllib3.exceptions.ReadTimeoutError, requests.Timeout):
            return Broken("stalled", f"no complete answer came within {timeout:g} s")
        return Broken("lost", "the connection broke")


class _Adapter(HTTPAdapter):
    """Shares one TLS context: requests would load the authorities again for each connection."""

    def __init__(self, tls: ssl.SSLContext | None, pool_size: int) -> None:
        self._tls = tls
        super().__init__(pool_connections=1, pool_maxsize=pool_size, pool_block=True)

    def build_connection_pool_key_attributes(
        self, request: Any, verify: Any, cert: Any = None
    ) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, verify, cert)
        return host, {**pool, "ssl_context": self._tls} if self._tls else pool

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        """The context holds all of it."""


def _tls(connection: Connection) -> ssl.SSLContext:
    own = connection.ca_file or os.environ.get("REQUESTS_CA_BUNDLE") or None
    try:
        if own and os.path.isdir(own):
            context = ssl.create_default_context(capath=own)
        else:
            context = ssl.create_default_context(cafile=own)
        if own is None:
            # Some builds of Python come with no authorities.
            context.load_verify_locations(requests.utils.DEFAULT_CA_BUNDLE_PATH)
    except OSError:
        setting = "ca_file" if connection.ca_file else "REQUESTS_CA_BUNDLE"
        raise ControllerUnusable(
            f"{own} cannot be read as certificates", f"point {setting} at a PEM file"
        ) from None
    # Trust what curl trusts, on every Python. From 3.13 the default also demands extensions that
    # `openssl req -x509` leaves out; before it, a trusted certificate had to be a root.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    if not connection.verify:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
    if connection.client_cert:
        try:
            # With no password given, OpenSSL would ask for one on the terminal.
            context.load_cert_chain(connection.client_cert, connection.client_key, password="")
        except OSError:
            raise ControllerUnusable(
                f"The client certificate {connection.client_cert} cannot be loaded",
                "point client_cert and client_key at a matching pair of PEM files "
                "with no passphrase",
            ) from None
    return context


def _causes(error: BaseException) -> Iterator[BaseException]:
    """requests and urllib3 wrap the real error in arguments and attributes, several deep."""
    waiting: list[object] = [error]
    seen: set[int] = set()
    while waiting:
        cause = waiting.pop()
        if isinstance(cause, BaseException) and id(cause) not in seen:
            seen.add(id(cause))
            yield cause
            waiting += [cause.__cause__, getattr(cause, "reason", None), *cause.args]
