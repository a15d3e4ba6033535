"""Jenkins does not start without the plugins of its realm and strategy, whatever runs now.

So each change to either side is judged by the plugins that the next start will find on disk.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from jenkins_cm.controller import BridgeError, Overview
from jenkins_cm.controller.controller import Obstacle
from jenkins_cm.errors import ResourceError
from jenkins_cm.resources.plugins.installed import InstalledPlugins, PluginChange
from jenkins_cm.resources.providers.describable.overlaid import Home
from jenkins_cm.resources.security import known
from jenkins_cm.resources.turn import Turn

_TITLES = {"realm": "security realm", "authorization": "authorization strategy"}


def switching(slot: str, plugins: Iterable[str]) -> dict[str, bool]:
    """The `Drift.effects` of a change to the realm or the strategy."""
    return {f"{slot}:switched": True} | {f"{slot}-needs:{name}": True for name in plugins}


def check_switch(slot: str, plugins: Iterable[str], installed: InstalledPlugins) -> None:
    for name in plugins:
        if obstacle := installed.obstacle(name):
            raise ResourceError(
                f"refused: Jenkins would not start again with this {_TITLES[slot]}, since"
                f" {obstacle}; {_remedy(name)}"
            )


def check_steps(turn: Turn, installed: InstalledPlugins, steps: Sequence[PluginChange]) -> None:
    """Refuse steps that take a plugin away from the live or declared realm or strategy."""
    after = installed.after(steps)
    lost = {step.name for step in steps if not (step.new and step.new.enabled)}
    harmed = [
        name
        for name in installed.archives
        if after.obstacle(name)
        and (not installed.obstacle(name) or not lost.isdisjoint(installed.with_dependencies(name)))
    ]
    if not harmed:
        return
    for name, slot in _in_force(turn, installed):
        if name in harmed:
            raise ResourceError(
                f"refused: the active {_TITLES[slot]} needs '{name}', and Jenkins would not start "
                "without it; switch to another first, in an earlier run or with `require: "
                f"{known.TYPES[slot]}` on this plugin"
            )
    for name, slot in _declared(turn):
        if name in harmed:
            raise ResourceError(
                f"refused: the declared {known.TYPES[slot]} needs '{name}', and Jenkins would not"
                " start without it; keep the plugin, or declare another"
            )


def restart_obstacle(turn: Turn, installed: InstalledPlugins) -> Obstacle | None:
    """Why Jenkins would not come back from a restart."""
    return first_obstacle(_in_force(turn, installed), installed)


def first_obstacle(
    needed: Iterable[tuple[str, str]], installed: InstalledPlugins
) -> Obstacle | None:
    for name, slot in needed:
        if obstacle := installed.obstacle(name):
            return Obstacle(
                f"Jenkins would not start again, since its {_TITLES[slot]} needs '{name}' and"
                f" {obstacle}",
                _remedy(name),
            )
    return None


def _remedy(name: str) -> str:
    return f"declare `plugin: {name}` with `enable: true`"


def live_needs(overview: Overview) -> Iterator[tuple[str, str]]:
    return ((name, slot) for name, slots in overview.security_needs.items() for slot in slots)


def _in_force(turn: Turn, installed: InstalledPlugins) -> Iterator[tuple[str, str]]:
    """Each needed plugin with its slot. In a plan: once the changes before this turn are made."""
    switched = [slot for slot in _TITLES if turn.planned(f"{slot}:switched")]
    live = live_needs(turn.jenkins.require_administer("managing plugins"))
    yield from ((name, slot) for name, slot in live if slot not in switched)
    for slot in switched:
        yield from ((one, slot) for one in installed.running if turn.planned(f"{slot}-needs:{one}"))


def _declared(turn: Turn) -> Iterator[tuple[str, str]]:
    """By their names alone. What else they need, their own turns find out."""
    for slot, type_name in known.TYPES.items():
        for entry in turn.declared(type_name, ruled_out=False):
            if plugin := (named := known.look_up(slot, entry.name)).plugin:
                yield plugin, slot
                continue
            with suppress(BridgeError):  # Its own turn reports a name that Jenkins does not know.
                home, value = Home(slot, known.BASES[slot]), {"$class": named.class_name}
                found = turn.jenkins.bridge.ask(home.building(value, outline=True))
                yield from ((name, slot) for name in found["plugins"])
