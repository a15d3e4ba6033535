"""One version of a plugin, as its archive, an update site or the controller describes it."""

from __future__ import annotations

import hashlib
import io
import re
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from jenkins_cm.errors import ResourceError
from jenkins_cm.resources.plugins.versions import bare

SHORT_NAME = r"[A-Za-z0-9][A-Za-z0-9_.-]*"
VERSION = r"[0-9A-Za-z][\w.+-]*"
SHA256 = r"[0-9a-f]{64}"
_LARGEST_MANIFEST = 1 << 20


@dataclass(frozen=True, slots=True)
class Dependency:
    name: str
    version: str
    """The oldest that will do."""
    optional: bool = False
    """It may be missing or disabled, but if it runs it must be new enough."""


@dataclass(frozen=True, slots=True)
class Release:
    name: str
    version: str | None
    """None until an archive that is known only by its URL has been fetched."""
    dependencies: tuple[Dependency, ...] = ()
    required_core: str | None = None
    sha256: str | None = None
    url: str | None = None
    data: bytes | None = field(default=None, repr=False)
    loadable: bool = True
    """It lets itself be loaded into a running Jenkins."""
    opened: bool = True
    """False while it is known only by its URL, which says nothing of what it needs."""
    guessed: bool = False
    """Its URL is made from that of the version which an update site lists."""

    @classmethod
    def answered(cls, name: str, answer: Mapping[str, Any]) -> Release:
        return cls(
            name,
            bare(answer["version"]),
            tuple(
                Dependency(entry["name"], entry["version"], entry["optional"])
                for entry in answer.get("dependencies") or ()
            ),
            answer.get("required_core"),
            answer.get("sha256"),
            answer.get("url"),
            loadable=answer.get("loadable", True),
        )

    @classmethod
    def from_archive(cls, data: bytes, path: str) -> Release:
        headers = _manifest(data)
        if "short-name" not in headers or "plugin-version" not in headers:
            raise ResourceError(
                f"{path} is not a plugin: expected an .hpi or .jpi archive whose manifest has"
                " Short-Name and Plugin-Version"
            )
        listed = re.findall(r"([^,:\s]+):([^,;]+)([^,]*)", headers.get("plugin-dependencies", ""))
        return cls(
            headers["short-name"],
            bare(headers["plugin-version"]),
            tuple(
                Dependency(name, version.strip(), "resolution:=optional" in options)
                for name, version, options in listed
            ),
            headers.get("jenkins-version") or headers.get("hudson-version"),
            hashlib.sha256(data).hexdigest(),
            data=data,
            loadable=headers.get("support-dynamic-loading") != "false",
        )


def split_login(url: str) -> tuple[str, str]:
    """A URL without its login, and the login."""
    scheme, _, rest = url.partition("://")
    authority, slash, path = rest.partition("/")
    login, _, host = authority.rpartition("@")
    return f"{scheme}://{host}{slash}{path}", login


def _manifest(data: bytes) -> dict[str, str]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as zipped:
            raw = zipped.open("META-INF/MANIFEST.MF").read(_LARGEST_MANIFEST)
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError, ValueError):
        return {}
    # A line is folded at 72 bytes, even inside a character. A blank line ends the main section.
    unfolded = re.sub(rb"\r\n?", b"\n", raw).replace(b"\n ", b"").partition(b"\n\n")[0]
    pairs = (line.partition(":") for line in unfolded.decode(errors="replace").split("\n"))
    return {name.lower(): value.strip() for name, _, value in pairs}
