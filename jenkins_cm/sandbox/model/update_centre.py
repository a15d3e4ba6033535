"""The update centre: the built-in catalogue, or a site on loopback that a test points it at."""

from __future__ import annotations

import base64
import hashlib
import io
import json
import time
import zipfile
from collections.abc import Mapping
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from jenkins_cm.sandbox.model.catalogue import CATALOGUE
from jenkins_cm.sandbox.model.failures import JavaException
from jenkins_cm.sandbox.model.jenkins import Jenkins
from jenkins_cm.sandbox.model.plugins import Plugin, from_archive, from_catalogue

# A name that never resolves: these archives are made on the spot.
_BUILT_IN = "https://updates.sandbox.invalid/download/plugins"
_PUBLIC = "https://updates.jenkins.io/update-center.json"


class DownloadFailed(JavaException):
    def __init__(self, message: str, *, again: bool = False, status: int | None = None) -> None:
        super().__init__("java.io.IOException", message)
        self.again, self.status = again, status


def _archive(plugin: Plugin) -> bytes:
    needs = ",".join(f"{name}:{version}" for name, version in plugin.needs.items())
    manifest = (
        f"Manifest-Version: 1.0\nShort-Name: {plugin.name}\nPlugin-Version: {plugin.version}\n"
    )
    manifest += f"Plugin-Dependencies: {needs}\n" if needs else ""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as hpi:
        hpi.writestr(zipfile.ZipInfo("META-INF/MANIFEST.MF"), manifest)
    return packed.getvalue()


def checksum(plugin: Plugin) -> str:
    """One that a new sandbox comes with has the archive that its update centre would give."""
    return plugin.sha256 or hashlib.sha256(_archive(plugin)).hexdigest()


def _without_login(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def _server(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def _site_url(jenkins: Jenkins, call: Mapping[str, Any]) -> str | None:
    """None stands for the built-in catalogue."""
    url: str | None = (jenkins.home.read("update-site") or {}).get("url")
    return url or (_PUBLIC if call.get("mirror") else None)


def download_for(jenkins: Jenkins, url: str, call: Mapping[str, Any]) -> bytes:
    """With the logins and the mirror of a bridge call."""
    site, mirror = _site_url(jenkins, call) or _PUBLIC, call.get("mirror")
    logins = {}
    if login := urlsplit(site).netloc.rpartition("@")[0]:
        pair = unquote(login if ":" in login else f"{login}:").encode()
        logins[_server(site)] = f"Basic {base64.b64encode(pair).decode()}"
    for given in (mirror, call):
        if given and given.get("authorization"):
            logins[_server(given["url"])] = given["authorization"]
    if mirror and _server(url) in {_server(site), _server(_PUBLIC)} - {_server(mirror["url"])}:
        url = mirror["url"] + urlsplit(url)._replace(scheme="", netloc="").geturl()
    return download(url, logins)


def download(url: str, logins: Mapping[Any, str] | None = None, hops: int = 10) -> bytes:
    if url.startswith(f"{_BUILT_IN}/"):
        name, _, rest = url.removeprefix(f"{_BUILT_IN}/").partition("/")
        for plugin in (
            (from_catalogue(name), from_catalogue(name, latest=False)) if name in CATALOGUE else ()
        ):
            if rest == f"{plugin.version}/{name}.hpi":
                return _archive(plugin)
        raise JavaException("java.io.FileNotFoundException", url)
    parts = urlsplit(url)
    if parts.scheme != "http" or parts.hostname not in ("127.0.0.1", "localhost"):
        raise JavaException(
            "java.net.UnknownHostException", f"{parts.hostname} (the sandbox reaches loopback only)"
        )
    connection = HTTPConnection("127.0.0.1", parts.port, timeout=10)
    try:
        login = (logins or {}).get(_server(url))
        headers = {"Authorization": login} if login else {}
        connection.request("GET", f"{parts.path}?{parts.query}".rstrip("?"), headers=headers)
        status = (response := connection.getresponse()).status
        if status in (301, 302, 303, 307, 308) and (target := response.getheader("Location")):
            if hops == 1:
                raise DownloadFailed(f"{parts.hostname} redirects the download too often")
            return download(urljoin(url, target), logins, hops - 1)
        if status != 200:
            said = f"{parts.hostname} answered the download with {status}"
            raise DownloadFailed(said, again=status >= 500 or status in (408, 429), status=status)
        return response.read()
    except (OSError, HTTPException) as error:
        said = f"the download from {parts.hostname} failed: {type(error).__name__}"
        raise DownloadFailed(said, again=True) from None
    finally:
        connection.close()


def _built_in_offer(name: str, *, latest: bool = True) -> dict[str, Any]:
    plugin = from_catalogue(name, latest=latest)
    return {
        "version": plugin.version,
        "url": f"{_BUILT_IN}/{name}/{plugin.version}/{name}.hpi",
        "required_core": None,
        "sha256": checksum(plugin),
        "dependencies": plugin.dependencies(),
    }


def _offer(listed: Mapping[str, Any], base: str) -> dict[str, Any]:
    return {
        "version": listed["version"],
        "url": _without_login(urljoin(base, listed["url"])),
        "required_core": listed.get("requiredCore"),
        "sha256": base64.b64decode(listed.get("sha256", "")).hex() or None,
        "dependencies": [
            {
                "name": each["name"],
                "version": each["version"],
                "optional": str(each.get("optional")).lower() == "true",
            }
            for each in listed.get("dependencies", [])
        ],
    }


def _site_data(text: str, url: str) -> dict[str, Any]:
    try:
        # The JSON is wrapped in a function call.
        data = json.loads(text[text.index("{") : text.rindex("}") + 1])
        return {
            "offers": {name: _offer(listed, url) for name, listed in data["plugins"].items()},
            "warnings": data.get("warnings", []),
            "deprecations": data.get("deprecations", {}),
            "fetched": int(time.time()),
        }
    except (ValueError, KeyError, TypeError):
        raise DownloadFailed("the answer is not an update site's data") from None


def set_site(jenkins: Jenkins, url: str | None) -> None:
    jenkins.home.write("update-site", {"url": url, "offers": None})


def stored_data(jenkins: Jenkins) -> dict[str, Any]:
    """What the site last gave. The built-in catalogue is never old, and warns of nothing."""
    site = jenkins.home.read("update-site") or {}
    today = int(time.time()) // 86_400 * 86_400  # Jenkins fetches the data once a day.
    return site if site.get("url") or site.get("offers") else {"fetched": today}


def offers(jenkins: Jenkins, call: Mapping[str, Any] | None = None) -> dict[str, dict[str, Any]]:
    call = call or {}
    if (url := _site_url(jenkins, call)) is None:
        return {name: _built_in_offer(name) for name in CATALOGUE}
    site = jenkins.home.read("update-site") or {"url": None, "offers": None}
    if call.get("refresh") or site["offers"] is None:
        site |= _site_data(download_for(jenkins, url, call).decode(errors="replace"), url)
        jenkins.home.write("update-site", site)
    return dict(site["offers"])


def releases(jenkins: Jenkins, call: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Of one plugin, from the site's plugin-versions.json."""
    name = call["name"]
    if (site := _site_url(jenkins, call)) is None:
        both = (_built_in_offer(name, latest=each) for each in (False, True) if name in CATALOGUE)
        return list({each["version"]: each for each in both}.values())
    for folder in ("", "current/", "../current/") if stored_data(jenkins).get("offers") else ():
        url = urljoin(site, f"{folder}plugin-versions.json")
        try:
            listed = json.loads(download_for(jenkins, url, call))["plugins"].get(name, {})
        except DownloadFailed as error:
            if error.status not in (401, 403, 404):
                raise
        except ValueError:
            break
        else:
            return [_offer(each, url) for each in listed.values()]
    return []


def deploy(jenkins: Jenkins, plugin: Plugin) -> None:
    """Install as the web UI does: what it needs first, and with no restart where that can be."""
    state, offered = jenkins.plugins, offers(jenkins)
    state.put_archive(plugin)
    for name, least in plugin.needs.items():
        if state.has_archive(name, least):
            state.set_enabled(name, True)
        elif name in offered and not state.has_archive(name, offered[name]["version"]):
            deploy(jenkins, from_archive(download(offered[name]["url"])))
    try:
        now = state.can_load_now(plugin.name)
        if now:
            state.load_now(plugin.name)
    except JavaException:
        now = False
    state.restart_required |= not now
    state.jobs.append((plugin.name, "Success" if now else "SuccessButRequiresRestart"))
