"""Where a controller is, and how to log in to it."""

from __future__ import annotations

import base64
import ipaddress
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, urlsplit

from jenkins_cm.errors import ControllerUnusable

API_TOKEN = re.compile(r"11[0-9a-f]{32}")
_ANY_TOKEN = re.compile(r"(11)?[0-9a-f]{32}")
"""Legacy tokens too: tried as a password, one counts as a failed login at a directory."""


@dataclass(frozen=True, slots=True)
class Connection:
    """The settings of one controller. Times are in seconds."""

    url: str
    username: str | None = None
    token: str | None = field(default=None, repr=False)
    """An API token or a password."""
    ca_file: Path | None = None
    client_cert: Path | None = None
    client_key: Path | None = None
    verify: bool = True
    timeout: float = 60.0
    """For one request, from sending it to the last byte of its answer."""
    startup_timeout: float = 300.0
    """For a Jenkins that says it is starting, or that goes away in mid-run."""
    pool_size: int = 16
    wait: float = 0.0
    """For a server that does not answer at all at first contact."""

    @property
    def base_url(self) -> str:
        """The URL with its context path and one closing slash."""
        try:
            parts = urlsplit(self.url.strip())
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
            host = parts.netloc.encode("idna").decode().lower()
        except ValueError:
            usable = False
        if not usable or parts.query or parts.fragment or re.search(r"\s", host):
            # Not quoted: what is wrong with it may be a password.
            raise ControllerUnusable(
                "The controller's url is not an address such as https://ci.example.org/jenkins",
                "correct it",
            )
        if "@" in host:
            raise ControllerUnusable(
                "The controller's url contains a login", "give that as username and token instead"
            )
        return f"{parts.scheme}://{host}{quote(parts.path.rstrip('/'), safe='/%~')}/"

    @property
    def has_login(self) -> bool:
        return bool(self.username and self.token)

    @property
    def uses_password(self) -> bool:
        """Whether the secret cannot be an API token, going by its form."""
        return self.has_login and not _ANY_TOKEN.fullmatch(self.token or "")

    @property
    def is_loopback(self) -> bool:
        host = urlsplit(self.base_url).hostname or ""
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host == "localhost" or host.endswith(".localhost")


def basic(login: bytes) -> str:
    """The value of an `Authorization` header for `user:password`."""
    return f"Basic {base64.b64encode(login).decode()}"
