"""Installed plugins. A change reaches the disk at once, and the running controller at a restart."""

from __future__ import annotations

import hashlib
import io
import re
import zipfile
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace

from jenkins_cm.errors import suggestion
from jenkins_cm.sandbox.home import Home, SandboxError
from jenkins_cm.sandbox.model.catalogue import CATALOGUE, CORE_PACKAGES, RELEASES
from jenkins_cm.sandbox.model.failures import JavaException


def version_key(version: str) -> tuple[int, ...]:
    """The leading numbers, which are all that orders releases such as `534.v1b_36f5864073`."""
    leading = re.match(r"[\d.]*", version)
    return tuple(int(part) for part in (leading[0] if leading else "").split(".") if part)


@dataclass(slots=True)
class Plugin:
    name: str
    version: str
    needs: dict[str, str] = field(default_factory=dict)
    """The least version of each plugin that it cannot start without."""
    may_use: dict[str, str] = field(default_factory=dict)
    packages: list[str] = field(default_factory=list)
    enabled: bool = True
    sha256: str = ""

    def dependencies(self) -> list[dict[str, str | bool]]:
        return [
            {"name": name, "version": version, "optional": name in self.may_use}
            for name, version in (self.needs | self.may_use).items()
        ]


def from_catalogue(name: str, *, latest: bool = True) -> Plugin:
    release = CATALOGUE[name]
    needs = {each: CATALOGUE[each].version for each in release.needs.split()}
    return Plugin(name, (release.latest if latest else None) or release.version, needs)


def from_archive(archive: bytes) -> Plugin:
    """An `.hpi` file, known by its manifest and by the names of the classes in it."""
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as hpi:
            unfolded = re.sub(r"\r?\n ", "", hpi.read("META-INF/MANIFEST.MF").decode())
            manifest = dict(re.findall(r"^([\w-]+): (.*?)\r?$", unfolded, re.M))
            plugin = Plugin(manifest["Short-Name"], manifest["Plugin-Version"])
            files = [name.removeprefix("WEB-INF/classes/") for name in hpi.namelist()]
            if (jar := f"WEB-INF/lib/{plugin.name}.jar") in files:
                files += zipfile.ZipFile(io.BytesIO(hpi.read(jar))).namelist()
    except (zipfile.BadZipFile, KeyError, UnicodeError):
        raise JavaException("java.io.IOException", "The file is not a plugin") from None
    classes = (re.fullmatch(r"([\w/]+)\.class", file) for file in files)
    plugin.packages = sorted(found[1].replace("/", ".") for found in classes if found)
    for each in filter(None, manifest.get("Plugin-Dependencies", "").split(",")):
        name, _, version = each.partition(";")[0].partition(":")
        (plugin.may_use if "optional" in each.partition(";")[2] else plugin.needs)[name] = version
    return plugin


class Plugins:
    def __init__(self, home: Home, initial: Iterable[str] | None) -> None:
        self._home = home
        stored = home.read("plugins")
        self.on_disk = {each["name"]: Plugin(**each) for each in stored or []}
        if stored is None:
            self._install_first(initial)
        self.loaded = {name: replace(plugin) for name, plugin in self.on_disk.items()}
        self.active: set[str] = set()
        self.restart_required = False
        self.jobs: list[tuple[str, str]] = []
        """The update centre's installations since the start: plugin and status."""
        self._activate()

    def _install_first(self, names: Iterable[str] | None) -> None:
        wanted = [each.name for each in RELEASES if each.installed] if names is None else [*names]
        for name in wanted:
            if name not in CATALOGUE:
                raise SandboxError(
                    f"the sandbox has no plugin '{name}'{suggestion(name, CATALOGUE)}"
                )
            self.on_disk[name] = from_catalogue(name, latest=False)
            wanted += [each for each in self.on_disk[name].needs if each not in wanted]
        self._save()

    def _activate(self) -> None:
        while ready := {
            name
            for name, plugin in self.loaded.items()
            if plugin.enabled and name not in self.active and self._can_start(plugin)
        }:
            self.active |= ready
        running = sorted(f"{name}@{self.loaded[name].version}" for name in self.active)
        self.fingerprint = hashlib.sha256(" ".join(running).encode()).hexdigest()[:16]
        self._owners = dict.fromkeys(CORE_PACKAGES, "")
        self._owners |= {each: one.name for one in RELEASES for each in one.packages.split()}
        self._owners |= {each: one.name for one in self.loaded.values() for each in one.packages}
        self._providers: dict[str, str | None] = {}

    def _can_start(self, plugin: Plugin) -> bool:
        return all(
            name in self.active and version_key(self.loaded[name].version) >= version_key(least)
            for name, least in plugin.needs.items()
        )

    def provider(self, java_class: str) -> str | None:
        """`plugin@version`, the empty string for Jenkins' own classes, None for a missing one."""
        if java_class not in self._providers:
            package = max(filter(java_class.startswith, self._owners), key=len, default="")
            name = self._owners.get(package)
            if name:
                name = f"{name}@{self.loaded[name].version}" if name in self.active else None
            self._providers[java_class] = name
        return self._providers[java_class]

    def install(self, plugin: Plugin, *, dynamic: bool = False) -> None:
        """What it needs comes from the update centre. Only a new plugin can load with no restart."""
        present = self.on_disk.get(plugin.name)
        self.on_disk[plugin.name] = replace(plugin, enabled=present is None or present.enabled)
        for name, least in plugin.needs.items():
            have = self.on_disk.get(name)
            if have and version_key(have.version) >= version_key(least):
                if not have.enabled:
                    self.set_enabled(name, True)
            elif name in CATALOGUE:
                self.install(from_catalogue(name), dynamic=dynamic)
        self._save()
        if dynamic and plugin.name not in self.loaded and self._can_start(plugin):
            self.loaded[plugin.name] = replace(plugin)
            self._activate()
            self.jobs.append((plugin.name, "Success"))
        else:
            self.restart_required = True
            self.jobs.append((plugin.name, "SuccessButRequiresRestart"))

    def set_enabled(self, name: str, enabled: bool) -> None:
        if name in self.on_disk:
            self.on_disk[name].enabled = enabled
            self._save()

    def uninstall(self, name: str) -> None:
        self.on_disk.pop(name, None)
        self._save()

    def _save(self) -> None:
        self._home.write("plugins", [asdict(plugin) for plugin in self.on_disk.values()])
