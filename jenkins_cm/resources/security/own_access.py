"""Keeps a login from giving up its own access to a job, folder or agent through their matrix.

An administrator keeps all access under any matrix, even one that inherits nothing. Any other login
may not read the global matrix, so what it inherits shows only in other configs that it can read.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Literal

from jenkins_cm import config_xml
from jenkins_cm.config_xml import Element
from jenkins_cm.controller import Controller, Forbidden, routes
from jenkins_cm.errors import ResourceError
from jenkins_cm.resources.folders import paths
from jenkins_cm.resources.security.grants import matrix_entries
from jenkins_cm.resources.turn import Turn

_MOST_PROBES = 20
_MATRICES = (
    "properties/hudson.security.AuthorizationMatrixProperty",
    "properties/com.cloudbees.hudson.plugins.folder.properties.AuthorizationMatrixProperty",
    "nodeProperties/org.jenkinsci.plugins.matrixauth.AuthorizationMatrixNodeProperty",
)


@dataclass(frozen=True, slots=True)
class _Access:
    """What one config's matrix means for the run's login."""

    granted: frozenset[str] = frozenset()
    inherits: Literal["parent", "global", "nothing"] = "parent"

    def source(self, folder: str) -> str | None:
        """The folder whose permissions count too: empty for the global ones, None for none."""
        return {"parent": paths.key(folder), "global": "", "nothing": None}[self.inherits]


class OwnAccess:
    def __init__(self, jenkins: Controller) -> None:
        self._jenkins = jenkins
        self._read: dict[str, _Access | None] = {}

    @classmethod
    def of(cls, turn: Turn) -> OwnAccess:
        return turn.shared(__name__, lambda: cls(turn.jenkins))

    def check_item(
        self, path: str, wanted: Element, live: Element | None, live_path: str | None = None
    ) -> None:
        """Refuse a config or a move after which the login could not read or configure the item."""
        if self._jenkins.administer:
            return
        folder, old_folder = paths.parent(path), paths.parent(live_path or path)
        new = self._access(wanted)
        source = new.source(folder)
        for permission in ("Job/Read", "Job/Configure"):
            if permission in new.granted:
                continue
            if live is None:
                # Jenkins grants its creator what a new item does not inherit.
                kept = source is not None
            elif self._leaves_alone(permission, self._access(live), old_folder, new, folder):
                kept = True
            elif source:
                kept = permission == "Job/Read" or self._configures(folder)
            else:
                kept = source is not None and self._has_globally(permission, self._top_items)
            if not kept:
                raise self._refusal(permission, new)

    def check_node(self, wanted: Element, live: Element | None) -> None:
        """Refuse a config after which the login could not configure the agent."""
        if self._jenkins.administer:
            return
        permission, new = "Agent/Configure", self._access(wanted)
        if permission in new.granted:
            return
        if live is not None and self._leaves_alone(permission, self._access(live), "", new, ""):
            return
        inherits = new.inherits != "nothing"
        if not (inherits and (live is None or self._has_globally(permission, self._agents))):
            raise self._refusal(permission, new)

    def _leaves_alone(
        self, permission: str, old: _Access, old_folder: str, new: _Access, folder: str
    ) -> bool:
        """Whether the login has the permission from somewhere that the write does not touch."""
        if permission in old.granted:
            return False
        if old.source(old_folder) in (None, new.source(folder)):
            return True
        if old.inherits != new.inherits:
            return False
        # A move. Unless a folder's matrix grants it, it is global or comes from a role.
        around = (self._readable(routes.item(one)) for one in paths.ancestors(f"{old_folder}/_"))
        return not any(access and permission in access.granted for access in around)

    def _refusal(self, permission: str, new: _Access) -> ResourceError:
        name = self._login[0]
        reason = (
            "its matrix would inherit nothing"
            if new.inherits == "nothing"
            else "this login cannot confirm that the permission would be inherited"
        )
        return ResourceError(
            f"refused: '{name}' would lose {permission} on it, since {reason}; grant that to "
            f"'{name}' in the config's permission matrix, or use an administrator's login"
        )

    @cached_property
    def _login(self) -> tuple[str, set[str]]:
        who = self._jenkins.rest.get_json("whoAmI/", "name,authorities") or {}
        return who.get("name", "anonymous"), set(map(str.lower, who.get("authorities", ())))

    @cached_property
    def _top_items(self) -> list[str]:
        return [routes.item(name) for name in self._jenkins.rest.children() or ()]

    @cached_property
    def _agents(self) -> list[str]:
        listed = self._jenkins.rest.get_json("computer/", "computer[displayName]") or {}
        # The first is the built-in node, which has no config.
        return [routes.node(agent["displayName"]) for agent in listed.get("computer", [])[1:]]

    def _access(self, root: Element) -> _Access:
        matrix = next((found for found in map(root.find, _MATRICES) if found is not None), None)
        if matrix is None:
            return _Access()
        name, groups = self._login
        users = {name.lower(), "anonymous"}
        holders = {"users": users, "groups": groups, "either": users | groups}
        # A matrix takes a permission's id, or its name in the web UI.
        granted = frozenset(
            one.replace("hudson.model.Item.", "Job/").replace("hudson.model.Computer.", "Agent/")
            for kind, one, holder in matrix_entries(matrix)
            if holder.lower() in holders[kind]
        )
        strategy = "".join(one.get("class", "") for one in matrix.iterfind("inheritanceStrategy"))
        # `blocksInheritance` is the spelling before matrix-auth 2.0, which still loads.
        if "NonInheriting" in strategy or matrix.findtext("blocksInheritance") == "true":
            return _Access(granted, "nothing")
        return _Access(granted, "global" if "InheritGlobal" in strategy else "parent")

    def _readable(self, route: str) -> _Access | None:
        if route not in self._read:
            try:
                xml = self._jenkins.rest.get_xml(route)
            except Forbidden:
                self._read[route] = None
            else:
                if xml is None:
                    return None  # The run may yet make it.
                self._read[route] = self._access(config_xml.parse(xml, "the controller's XML"))
        return self._read[route]

    def _configures(self, folder: str) -> bool:
        if (access := self._readable(routes.item(folder))) is None:
            # A folder that this run has yet to make will be its creator's.
            return self._jenkins.rest.children(folder) is None
        return "Job/Configure" in access.granted or "Job/ExtendedRead" not in access.granted

    def _has_globally(self, permission: str, others: Iterable[str]) -> bool:
        """Whether the login can read a config whose own matrix does not give it the permission."""
        explaining = {permission, permission.replace("Configure", "ExtendedRead")}
        found = map(self._readable, islice(others, _MOST_PROBES))
        return any(access and explaining.isdisjoint(access.granted) for access in found)
