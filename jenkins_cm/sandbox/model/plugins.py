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
from jenkins_cm.sandbox.model.catalogue import CATALOGUE, CORE_PACKAGES, RECORDED_OWNERS, RELEASES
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
    required_core: str | None = None
    loadable: bool = True
    """Whether it can start without a restart."""
    missing_class: str | None = None
    """A main class that the manifest names and the archive lacks."""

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
            plugin = Plugin(manifest["Short-Name"], manifest["Plugin-Version"].partition(" ")[0])
            files = [name.removeprefix("WEB-INF/classes/") for name in hpi.namelist()]
            if (jar := f"WEB-INF/lib/{plugin.name}.jar") in files:
                files += zipfile.ZipFile(io.BytesIO(hpi.read(jar))).namelist()
    except (zipfile.BadZipFile, KeyError, UnicodeError):
        raise JavaException("java.io.IOException", "The file is not a plugin") from None
    classes = (re.fullmatch(r"([\w/]+)\.class", file) for file in files)
    plugin.packages = sorted(found[1].replace("/", ".") for found in classes if found)
    plugin.sha256 = hashlib.sha256(archive).hexdigest()
    plugin.required_core = manifest.get("Jenkins-Version")
    plugin.loadable = manifest.get("Support-Dynamic-Loading") != "false"
    if manifest.get("Plugin-Class") not in (None, *plugin.packages):
        plugin.missing_class = manifest["Plugin-Class"]
    for each in filter(None, manifest.get("Plugin-Dependencies", "").split(",")):
        name, _, version = each.partition(";")[0].partition(":")
        (plugin.may_use if "optional" in each.partition(";")[2] else plugin.needs)[name] = version
    return plugin


class Plugins:
    def __init__(self, home: Home, core: str, initial: Iterable[str] | None) -> None:
        self._home = home
        self._core = core
        self.on_disk = self._stored()
        if home.read("plugins") is None:
            self._install_first(initial)
        self._tried = {name: replace(plugin) for name, plugin in self.on_disk.items()}
        self.active: set[str] = set()
        while ready := {
            name
            for name, plugin in self.on_disk.items()
            if plugin.enabled and name not in self.active and not self._obstacle(plugin)
        }:
            self.active |= ready
        self.failed = {
            name: obstacle
            for name, plugin in self.on_disk.items()
            if plugin.enabled and (obstacle := self._obstacle(plugin))
        }
        self.loaded = {name: each for name, each in self._tried.items() if name not in self.failed}
        """What the running controller lists, disabled plugins included."""
        self.restart_required = False
        self.jobs: list[tuple[str, str]] = []
        """The update centre's installations since the start: plugin and status."""
        self._index_classes()

    def _install_first(self, names: Iterable[str] | None) -> None:
        wanted = [each.name for each in RELEASES if each.installed] if names is None else [*names]
        for name in wanted:
            if name not in CATALOGUE:
                hint = suggestion(name, CATALOGUE)
                raise SandboxError(f"the sandbox has no plugin '{name}'{hint}")
            self.on_disk[name] = from_catalogue(name, latest=False)
            wanted += [each for each in self.on_disk[name].needs if each not in wanted]
        self._save()

    def _obstacle(self, plugin: Plugin) -> str | None:
        """Why the plugin cannot start beside those that are running."""
        faults = []
        if version_key(plugin.required_core or "") > version_key(self._core):
            faults.append(f"Jenkins ({plugin.required_core}) or higher required")
        for name, least in (plugin.needs | plugin.may_use).items():
            if name in self.active:
                if version_key(version := self._tried[name].version) < version_key(least):
                    faults.append(
                        f"Update required: {name} ({name} {version}) to be updated to {least} or "
                        "higher"
                    )
            elif name in plugin.needs:
                present = self._tried.get(name)
                state = (
                    "Failed to load"
                    if present and present.enabled
                    else "Required plugin is disabled"
                )
                faults.append(f"{state if present else 'Plugin is missing'}: {name} ({least})")
        if faults:
            return "\n - ".join(
                [f"Failed to load: {plugin.name} ({plugin.name} {plugin.version})", *faults]
            )
        return plugin.missing_class and f"Unable to load {plugin.missing_class} from {plugin.name}"

    def _index_classes(self) -> None:
        running = sorted(f"{name}@{self.loaded[name].version}" for name in self.active)
        self.fingerprint = hashlib.sha256(" ".join(running).encode()).hexdigest()[:16]
        self._owners = dict.fromkeys(CORE_PACKAGES, "")
        self._owners |= {each: one.name for one in RELEASES for each in one.packages.split()}
        self._owners |= {each: one.name for one in self.loaded.values() for each in one.packages}
        self._providers: dict[str, str | None] = {}

    def provider(self, java_class: str) -> str | None:
        """`plugin@version`, the empty string for Jenkins' own classes, None for a missing one."""
        if java_class not in self._providers:
            package = max(filter(java_class.startswith, self._owners), key=len, default="")
            name = RECORDED_OWNERS.get(java_class, self._owners.get(package))
            if name:
                name = f"{name}@{self.loaded[name].version}" if name in self.active else None
            self._providers[java_class] = name
        return self._providers[java_class]

    def status(self, name: str) -> dict[str, object]:
        """`enabled` is read from the disk, so it changes before `active` does."""
        enabled = name not in self.on_disk or self.on_disk[name].enabled
        return {
            "name": name,
            "version": self.loaded[name].version,
            "active": name in self.active,
            "enabled": enabled,
        }

    def has_archive(self, name: str, least: str) -> bool:
        return name in self.on_disk and version_key(self.on_disk[name].version) >= version_key(
            least
        )

    def was_tried(self, archive: Plugin) -> bool:
        tried = self._tried.get(archive.name)
        return tried is not None and (tried.version, tried.sha256) == (
            archive.version,
            archive.sha256,
        )

    def put_archive(self, plugin: Plugin) -> None:
        enabled = plugin.name not in self.on_disk or self.on_disk[plugin.name].enabled
        self.on_disk[plugin.name] = replace(plugin, enabled=enabled)
        self._save()

    def can_load_now(self, name: str) -> bool:
        return name not in self.loaded and name in self.on_disk and self.on_disk[name].loadable

    def load_now(self, name: str) -> None:
        plugin = self._tried[name] = replace(self.on_disk[name])
        if obstacle := self._obstacle(plugin):
            self.failed[name] = obstacle
            raise JavaException("java.io.IOException", obstacle.partition("\n")[0])
        self.failed.pop(name, None)
        self.loaded[name] = plugin
        if plugin.enabled:
            self.active.add(name)
        self._index_classes()

    def set_enabled(self, name: str, enabled: bool) -> None:
        if name in self.on_disk:
            self.on_disk[name].enabled = enabled
            self._save()

    def uninstall(self, name: str) -> None:
        self.on_disk.pop(name, None)
        self._save()

    def _save(self) -> None:
        try:
            self._home.write("plugins", [asdict(plugin) for plugin in self.on_disk.values()])
        except JavaException:
            self.on_disk = self._stored()
            raise

    def _stored(self) -> dict[str, Plugin]:
        return {each["name"]: Plugin(**each) for each in self._home.read("plugins") or []}
