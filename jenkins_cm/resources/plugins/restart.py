"""The one restart that all plugin changes share."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress

from jenkins_cm.change import UNKNOWN, Change
from jenkins_cm.controller.startup import EXITS_TO_RESTART, RESTART_POLICY
from jenkins_cm.errors import JenkinsCmError, ResourceError
from jenkins_cm.resources.base import Drift, Outcome, Resource
from jenkins_cm.resources.plugins.effects import restarting
from jenkins_cm.resources.plugins.installed import InstalledPlugins
from jenkins_cm.resources.plugins.installer import Installer
from jenkins_cm.resources.plugins.plugin import Plugin, installer_of
from jenkins_cm.resources.plugins.resolver import LATEST, Requirement
from jenkins_cm.resources.security import next_start
from jenkins_cm.resources.turn import Turn
from jenkins_cm.resources.undo import Undo
from jenkins_cm.state.directory import FORMAT_VERSION, file_name


class Restart(Resource):
    """A safe restart, when a declared plugin is right on disk and Jenkins runs something else.

    That is read from the controller, so a run that was killed leaves the restart to the next, and
    a restart that is pending for any other reason is left alone.
    """

    implicit = True
    singleton = True
    invalidates_cache = True
    concurrency = "alone"

    def inspect(self, turn: Turn) -> Drift | None:
        requirements = _requirements(turn)
        if not requirements:
            return None
        installer = installer_of(turn)
        installed = installer.now
        for requirement in _requirements(turn, changed=True):
            # In an apply no steps are left. In a plan they are all still to be taken.
            with suppress(ResourceError):
                installed = installed.after(installer.steps(requirement, installed))
                installed = installed.loading(installed.to_load(requirement.name))
        turn.jenkins.sites.expect(installed.versions)
        requirements += _locked_dependencies(installer, requirements, installed)
        pending = _pending(requirements, installed)
        attempt = _Attempt(turn)
        if not pending:
            if attempt.goal and attempt.goal.keys() <= {
                requirement.name for requirement in requirements
            }:
                attempt.settle({})
            return None
        names = ", ".join(pending)
        obstacle = next_start.restart_obstacle(turn, installed)
        if turn.jenkins.require_administer("restarting").restart_may_stop:
            turn.warn(f"{EXITS_TO_RESTART}; {RESTART_POLICY}")
        if not turn.allow_restart:
            tense = "is" if pending == _pending(requirements, installer.now) else "will be"
            advice = "restart Jenkins, or set allow_restart on the controller"
            advice = f"but {obstacle}" if obstacle else advice
            turn.warn(f"a restart {tense} pending for {names}; {advice}")
            return None
        if obstacle:
            raise ResourceError(f"refused: {obstacle}")
        if not installed.can_restart:
            raise ResourceError(f"this Jenkins cannot restart itself; restart it for {names}")
        attempt.refuse_repeat(pending)
        changes = [Change(name, installed.running.get(name), new) for name, new in pending.items()]
        message = "a safe restart, once running builds have finished"
        return Drift("run", changes, message=message, effects=restarting(installed))

    def back_up(self, turn: Turn, drift: Drift, family: str) -> Undo:
        return Undo()  # Putting the plugins back brings its own restart.

    def correct(self, turn: Turn, drift: Drift) -> Outcome:
        installer, requirements, attempt = installer_of(turn), _requirements(turn), _Attempt(turn)
        installer.forget()
        before = installer.now
        requirements += _locked_dependencies(installer, requirements, before)
        if not (pending := _pending(requirements, before)):
            return Outcome(changed=False)
        if obstacle := next_start.restart_obstacle(turn, before):
            raise ResourceError(f"refused: {obstacle}")
        attempt.begin(pending)
        turn.jenkins.rest.safe_restart()
        installer.forget()
        after = installer.now
        failures = {name: reason for name in after.failed if (reason := after.failure(name))}
        missed = {
            name: goal
            for name, goal in pending.items()
            if after.running.get(name) != goal and name not in failures
        }
        missed |= _pending(requirements, after)
        attempt.settle(missed)
        faults = [
            f"{name} failed to load: {failures[name]}" for name in pending if name in failures
        ]
        if missed:
            faults.append(_undone(missed))
        for name in failures.keys() - pending.keys():
            if name in before.running:
                turn.warn(f"since the restart, {name} fails to load: {failures[name]}")
        if faults:
            raise ResourceError(f"Jenkins restarted, but {'; '.join(faults)}")
        return Outcome(message="Jenkins restarted")


def _requirements(turn: Turn, *, changed: bool = False) -> list[Requirement]:
    entries = {one.name: one for one in turn.declared("plugin", ruled_out=False)}
    requirements = []
    for part in turn.parts():
        if isinstance(plugin := part.resource, Plugin) and (part.changed or not changed):
            try:
                requirements.append(plugin.held(turn, entries[plugin.name]))
            except JenkinsCmError:
                continue  # Its own turn has failed for the same reason.
    return requirements


def _locked_dependencies(
    installer: Installer, requirements: Iterable[Requirement], installed: InstalledPlugins
) -> list[Requirement]:
    roots = (one.name for one in requirements if one.locked and one.enable is not False)
    names = {one for root in roots for one in installed.with_dependencies(root, implied=True)}
    return [one for one in map(installer.requirement_for, sorted(names)) if one.undeclared]


def _pending(
    requirements: Iterable[Requirement], installed: InstalledPlugins
) -> dict[str, str | None]:
    """The version that each plugin will run after a restart that it needs; None: it stops."""
    pending: dict[str, str | None] = {}
    for requirement in requirements:
        archive = installed.archives.get(requirement.name)
        if archive is None or not archive.enabled:
            if (
                requirement.absent or requirement.enable is False
            ) and requirement.name in installed.running:
                pending[requirement.name] = None
        elif (
            not requirement.absent
            and requirement.enable is not False
            and _waits(requirement, installed)
        ):
            pending[requirement.name] = archive.release.version or UNKNOWN
    return pending


def _waits(requirement: Requirement, installed: InstalledPlugins) -> bool:
    name = requirement.name
    archive, running = installed.archives[name], installed.running.get(name)
    version, sha256 = archive.release.version, archive.release.sha256
    if requirement.pin and version not in (None, requirement.pin):
        return False
    if requirement.source and requirement.source.sha256 not in (None, sha256):
        return False
    if running is not None:
        if requirement.source:
            return running != (version or "") or not archive.tried
        return running != version and bool(requirement.pin or requirement.version == LATEST)
    if name in installed.known and archive.tried and requirement.enable is None:
        return False  # Someone else enabled it.
    return not (installed.failure(name) or installed.to_load(name) or installed.obstacle(name))


def _undone(names: Iterable[str]) -> str:
    return (
        f"the change to {', '.join(names)} did not take effect. Does its image or package put"
        " plugins back at each start?"
    )


class _Attempt:
    """The last restart that was asked for and is not known to have worked.

    An image that copies its own plugins in at each start undoes a change without a trace on the
    controller. Only this record keeps every run from restarting it again.
    """

    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._name = f"restarts/{file_name(turn.controller_name, turn.jenkins.connection.url)}.json"
        self.goal: dict[str, str | None] = {}
        self._session: object = None
        try:
            stored = json.loads(turn.state.read(self._name) or b"")
            self.goal, self._session = dict(stored["goal"]), stored["session"]
        except (ValueError, KeyError, TypeError):
            pass

    def refuse_repeat(self, pending: Mapping[str, str | None]) -> None:
        if pending.items() <= self.goal.items() and self._session != self._hello()["session"]:
            raise ResourceError(
                f"Jenkins is not restarted again: after the last restart {_undone(pending)} To try"
                f" once more, delete {self._turn.state.root / self._name}"
            )

    def begin(self, pending: Mapping[str, str | None]) -> None:
        hello = self._hello()
        if hello["quieting_down"] and hello["session"] != self._session:
            raise ResourceError(
                "Jenkins is preparing to shut down, which a restart would cancel; run again once"
                " that is over"
            )
        self._session = hello["session"]
        self.settle(pending)

    def settle(self, goal: Mapping[str, str | None]) -> None:
        self.goal = dict(goal)
        if goal:
            document = {"version": FORMAT_VERSION, "session": self._session, "goal": self.goal}
            self._turn.state.write(self._name, json.dumps(document).encode())
        else:
            self._turn.state.remove(self._name)

    def _hello(self) -> Mapping[str, object]:
        hello: Mapping[str, object] = self._turn.jenkins.bridge.call("hello")
        return hello
