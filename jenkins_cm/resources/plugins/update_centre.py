"""The releases that a controller's update sites have, and having it fetch one."""

from __future__ import annotations

import base64
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from urllib.parse import unquote_to_bytes

from jenkins_cm.controller import BridgeError, Controller
from jenkins_cm.controller.connection import basic
from jenkins_cm.errors import ResourceError
from jenkins_cm.resources.plugins.release import Release, split_login
from jenkins_cm.resources.plugins.resolver import earlier
from jenkins_cm.resources.plugins.versions import older


class NotOffered(ResourceError):
    """No site that could be asked has the plugin."""


class UpdateCentre:
    def __init__(self, jenkins: Controller, declared: Sequence[str]) -> None:
        self._jenkins = jenkins
        self._declared = declared
        self._offers: dict[str, Release | None] = {}
        self._refreshed = False
        self._run = os.urandom(8).hex()
        self._no_list: ResourceError | None = None
        self.troubles: Sequence[str] = ()

    @property
    def core(self) -> str:
        return self._jenkins.version

    def refresh(self, wanted: str | None = None) -> None:
        """Once in a run. Jenkins itself renews its copy of the sites' data only once a day."""
        if not self._refreshed:
            self._refreshed = True
            self._offers.clear()
            self._look_up(wanted, refresh=True)

    def offer(self, name: str, at_least: str | None = None) -> Release:
        if name not in self._offers:
            self._look_up(name)
        found = self._offers[name]
        if not found or older(found.version or "", at_least or "0"):
            self.refresh(name)
        if found := self._offers[name]:
            return found
        if self.troubles:
            raise NotOffered(
                f"'{name}' cannot be looked up ({'; '.join(self.troubles)}); let the controller"
                " reach its update site, or give a file or URL as 'source'"
            )
        raise NotOffered(
            f"no update site offers '{name}'; check the short name, or give a file or URL as"
            " 'source'"
        )

    def releases(self, name: str, version: str | None = None) -> list[Release]:
        """From the site's `plugin-versions.json`, which not every site has."""
        if self._no_list:
            raise self._no_list
        try:
            answer = self._jenkins.sites.download(
                "releases", name=name, version=version, run=self._run
            )
        except BridgeError as error:
            self._no_list = ResourceError(
                f"the checksums of older releases cannot be read from plugin-versions.json: {error}"
            )
            raise self._no_list from None
        return [Release.answered(name, entry) for entry in answer]

    def located(self, name: str, version: str) -> Release:
        """One version with its URL, and with its checksum if the site has one."""
        try:
            offer = self.offer(name, version)
        except NotOffered:
            # A site stops offering a plugin when every release that it lists needs a newer core.
            if listed := self.releases(name, version):
                return listed[0]
            raise
        if offer.version == version:
            return offer
        return next(iter(self.releases(name, version)), None) or earlier(offer, version)

    def url(self, name: str, version: str) -> str | None:
        """For a release whose checksum is known, which spares the large list where it can."""
        with suppress(ResourceError):
            offer = self.offer(name, version)
            return (offer if offer.version == version else earlier(offer, version)).url
        return self.located(name, version).url

    def opened(self, release: Release) -> Release:
        """As its archive describes it. Nothing is installed."""
        found = replace(send(self._jenkins, release, inspect=True), url=release.url)
        if release.version not in (None, found.version):
            raise ResourceError(
                f"the archive of {release.name} holds version {found.version}, not"
                f" {release.version}; correct 'version' or 'source'"
            )
        return found

    def _look_up(self, name: str | None, *, refresh: bool = False) -> None:
        # The first look-up serves all declared plugins.
        own = [name] if name else []
        names = own if self._offers else sorted({*own, *self._declared})
        answer, troubles = self._jenkins.sites.offers(names, refresh=refresh, wanted=name)
        self.troubles = troubles if refresh else troubles or self.troubles
        for one, entry in (dict.fromkeys(own) | answer).items():
            self._offers[one] = entry and Release.answered(one, entry)


def send(jenkins: Controller, release: Release, *, inspect: bool = False) -> Release:
    given = {"name": release.name, "sha256": release.sha256, "inspect": inspect or None}
    try:
        if release.data:
            data = base64.b64encode(release.data).decode()
            answer = jenkins.bridge.call("install_plugin", data=data, **given)
        else:
            # Java ignores a login in a URL, so it goes as the value of a header.
            url, login = split_login(release.url or "")
            pair = unquote_to_bytes(login if ":" in login else f"{login}:")
            answer = jenkins.sites.download(
                "install_plugin", url=url, authorization=basic(pair) if login else None, **given
            )
    except BridgeError as error:
        what = " ".join(filter(None, (release.name, release.version)))
        raise ResourceError(f"{what} was not installed: {error}") from None
    return Release.answered(release.name, answer)
