"""One run's dealings with a controller's plugins: what it read, looked up and installed."""

from __future__ import annotations

import base64
from collections.abc import Callable, Sequence
from dataclasses import replace
from urllib.parse import unquote_to_bytes

from jenkins_cm.controller import BridgeError, Controller
from jenkins_cm.errors import OutcomeUnknown, ResourceError
from jenkins_cm.resources.plugins.installed import InstalledPlugins, PluginChange
from jenkins_cm.resources.plugins.release import Release
from jenkins_cm.resources.plugins.resolver import Requirement, resolve
from jenkins_cm.resources.plugins.versions import older


class UpdateCentre:
    """What the controller's update sites offer. It downloads no archive."""

    def __init__(self, jenkins: Controller, declared: Sequence[str]) -> None:
        self._jenkins = jenkins
        self._declared = declared
        self._offers: dict[str, Release | None] = {}
        self._refreshed = False
        self._troubles: Sequence[str] = ()

    @property
    def core(self) -> str:
        return self._jenkins.version

    def offer(self, name: str, at_least: str | None = None) -> Release:
        if name not in self._offers:
            self._look_up(name)
        found = self._offers[name]
        if not self._refreshed and (not found or older(found.version or "", at_least or "0")):
            # Jenkins renews its copy of the sites' data only once a day.
            self._refreshed = True
            self._offers.clear()
            self._look_up(name, refresh=True)
        if found := self._offers[name]:
            return found
        if self._troubles:
            raise ResourceError(
                f"'{name}' cannot be looked up ({'; '.join(self._troubles)}); let the controller"
                " reach its update site, or give a file or URL as 'source'"
            )
        raise ResourceError(
            f"no update site offers '{name}'; check the short name, or give a file or URL as"
            " 'source'"
        )

    def examine(self, release: Release) -> Release:
        return release

    def _look_up(self, name: str, *, refresh: bool = False) -> None:
        # The first look-up serves all declared plugins.
        names = [name] if self._offers else sorted({name, *self._declared})
        answer = self._jenkins.bridge.call("update_center", names=names, refresh=refresh)
        self._troubles = answer.pop("$troubles", self._troubles)
        for one, entry in {name: None, **answer}.items():
            self._offers[one] = entry and Release.answered(one, entry)


class _Downloading:
    """The catalogue of an apply: an archive is opened before anything is replaced by it."""

    def __init__(self, jenkins: Controller, centre: UpdateCentre) -> None:
        self._jenkins = jenkins
        self.core = centre.core
        self.offer = centre.offer

    def examine(self, release: Release) -> Release:
        found = replace(_send(self._jenkins, release, inspect=True), url=release.url)
        if release.version not in (None, found.version):
            raise ResourceError(
                f"the archive of {release.name} holds version {found.version}, not"
                f" {release.version}; correct 'version' or 'source'"
            )
        return found


class Installer:
    def __init__(
        self,
        jenkins: Controller,
        requirement_for: Callable[[str], Requirement],
        sourced: Sequence[str],
        others: Sequence[str],
    ) -> None:
        """The declared plugins are in `sourced` if they name an archive, and else in `others`."""
        jenkins.require_administer("managing plugins")
        self.requirement_for = requirement_for
        self._jenkins = jenkins
        self._checksums = list(sourced)
        self._centre = UpdateCentre(jenkins, others)
        self._now: InstalledPlugins | None = None
        self.first = self.now
        """As it was before this run changed anything."""

    @property
    def now(self) -> InstalledPlugins:
        if self._now is None:
            answer = self._jenkins.bridge.call("plugins", checksums=self._checksums)
            self._now = InstalledPlugins.answered(answer)
        return self._now

    def forget(self) -> None:
        self._now = None

    def steps(
        self, requirement: Requirement, installed: InstalledPlugins | None = None
    ) -> list[PluginChange]:
        return resolve(requirement, self.requirement_for, installed or self.now, self._centre)

    def converge(
        self,
        requirement: Requirement,
        guard: Callable[[InstalledPlugins, Sequence[PluginChange]], None],
    ) -> None:
        """Put a plugin on disk as declared, with what it needs, and start it if Jenkins can.

        `guard` raises for steps that must not be taken. Only now is each archive known.
        """
        catalogue = _Downloading(self._jenkins, self._centre)
        steps = resolve(requirement, self.requirement_for, self.now, catalogue)
        guard(self.now, steps)
        for step in steps:
            self.forget()
            try:
                self._take(step)
            except OutcomeUnknown:
                if not self._taken(step):
                    raise
        if names := self.now.to_load(requirement.name):
            self.forget()
            try:
                self._jenkins.bridge.call("load_plugins", names=names)
            except OutcomeUnknown:
                if requirement.name not in self.now.running:
                    raise
            except BridgeError:
                if not self.now.failure(requirement.name):
                    raise

    def _take(self, step: PluginChange) -> None:
        bridge = self._jenkins.bridge
        if step.new is None:
            bridge.call("set_plugin", name=step.name, state="absent")
            return
        if step.installs:
            _send(self._jenkins, step.new.release)
        if step.new.enabled != (step.old is None or step.old.enabled):
            state = "enabled" if step.new.enabled else "disabled"
            bridge.call("set_plugin", name=step.name, state=state)

    def _taken(self, step: PluginChange) -> bool:
        found = self.now.archives.get(step.name)
        if found is None or step.new is None:
            return found is step.new
        return (found.release.version, found.enabled) == (
            step.new.release.version,
            step.new.enabled,
        )


def _send(jenkins: Controller, release: Release, *, inspect: bool = False) -> Release:
    url, authorization = _without_login(release.url) if release.url else (None, None)
    try:
        answer = jenkins.bridge.call(
            "install_plugin",
            name=release.name,
            url=url,
            authorization=authorization,
            data=base64.b64encode(release.data).decode() if release.data else None,
            sha256=release.sha256,
            inspect=inspect or None,
        )
    except BridgeError as error:
        what = " ".join(filter(None, (release.name, release.version)))
        raise ResourceError(f"{what} was not installed: {error}") from None
    return Release.answered(release.name, answer)


def _without_login(url: str) -> tuple[str, str | None]:
    """Java ignores a login in a URL, so it goes as the value of an `Authorization` header."""
    scheme, _, rest = url.partition("://")
    authority, slash, path = rest.partition("/")
    login, _, host = authority.rpartition("@")
    if not login:
        return url, None
    pair = unquote_to_bytes(login if ":" in login else f"{login}:")
    return f"{scheme}://{host}{slash}{path}", f"Basic {base64.b64encode(pair).decode()}"
