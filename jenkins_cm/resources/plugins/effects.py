"""Which plugins a plan would start or stop, for the resources that come after them."""

from __future__ import annotations

from collections.abc import Iterable

from jenkins_cm.resources.plugins.installed import InstalledPlugins
from jenkins_cm.resources.providers.needed_plugins import SOME_STOP

UNKNOWN_PLUGINS = {"plugin:*": True}


def starting(installed: InstalledPlugins, names: Iterable[str]) -> dict[str, bool]:
    """An archive that has yet to be opened may need, and so bring, any other plugin."""
    found = {}
    for name in names:
        found[f"plugin:{name}"] = True
        if not installed.archives[name].release.opened:
            found |= UNKNOWN_PLUGINS
    return found


def restarting(installed: InstalledPlugins) -> dict[str, bool]:
    enabled = {name: one.release for name, one in installed.archives.items() if one.enabled}
    fresh = [
        name
        for name, release in enabled.items()
        if installed.running.get(name, "") != release.version or not installed.archives[name].tried
    ]
    stopped = {f"plugin:{name}": False for name in installed.running if name not in enabled}
    return starting(installed, fresh) | stopped | {SOME_STOP: bool(stopped)}
