"""The update centre: the built-in catalogue, or a site on loopback that a test points it at."""

from __future__ import annotations

import base64
import hashlib
import io
import json
import zipfile
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlsplit

from jenkins_cm.sandbox.model.catalogue import CATALOGUE
from jenkins_cm.sandbox.model.failures import JavaException
from jenkins_cm.sandbox.model.jenkins import Jenkins
from jenkins_cm.sandbox.model.plugins import Plugin, from_archive, from_catalogue

# A name that never resolves: these archives are made on the spot.
_BUILT_IN = "https://updates.sandbox.invalid/download/plugins"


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


def download(url: str, authorization: str | None = None) -> bytes:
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
        headers = {"Authorization": authorization} if authorization else {}
        connection.request("GET", f"{parts.path}?{parts.query}".rstrip("?"), headers=headers)
        if (response := connection.getresponse()).status != 200:
            said = f"{parts.hostname} answered the download with {response.status}"
            raise JavaException("java.io.IOException", said)
        return response.read()
    except (OSError, HTTPException):
        raise JavaException("java.net.ConnectException", "Connection refused") from None
    finally:
        connection.close()


def _built_in_offer(name: str) -> dict[str, Any]:
    plugin = from_catalogue(name)
    return {
        "version": plugin.version,
        "url": f"{_BUILT_IN}/{name}/{plugin.version}/{name}.hpi",
        "required_core": "2.0",
        "sha256": hashlib.sha256(_archive(plugin)).hexdigest(),
        "dependencies": plugin.dependencies(),
    }


def _site_offers(url: str) -> dict[str, dict[str, Any]]:
    text = download(url).decode(errors="replace")
    try:
        # The JSON is wrapped in a function call.
        listed = json.loads(text[text.index("{") : text.rindex("}") + 1])["plugins"]
        return {
            name: {
                "version": offer["version"],
                "url": offer["url"],
                "required_core": offer.get("requiredCore"),
                "sha256": base64.b64decode(offer.get("sha256", "")).hex() or None,
                "dependencies": [
                    {
                        "name": each["name"],
                        "version": each["version"],
                        "optional": str(each.get("optional")).lower() == "true",
                    }
                    for each in offer.get("dependencies", [])
                ],
            }
            for name, offer in listed.items()
        }
    except (ValueError, KeyError, TypeError):
        raise JavaException("java.io.IOException", f"Could not find JSON in {url}") from None


def set_site(jenkins: Jenkins, url: str | None) -> None:
    jenkins.home.write("update-site", {"url": url, "offers": None})


def offers(jenkins: Jenkins, *, refresh: bool = False) -> dict[str, dict[str, Any]]:
    site = jenkins.home.read("update-site")
    if not (site and site["url"]):
        return {name: _built_in_offer(name) for name in CATALOGUE}
    if refresh or site["offers"] is None:
        site["offers"] = _site_offers(site["url"])
        jenkins.home.write("update-site", site)
    return dict(site["offers"])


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
