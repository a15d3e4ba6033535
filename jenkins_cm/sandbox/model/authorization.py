"""What a login may do, under each authorization strategy."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from jenkins_cm.sandbox.model.permissions import (
    ADMINISTER,
    OPTIONAL,
    granting,
    implied_by,
    parse_grant,
    switched_off,
)
from jenkins_cm.sandbox.xstream.markup import Node

if TYPE_CHECKING:
    from jenkins_cm.sandbox.model.items import Item
    from jenkins_cm.sandbox.model.jenkins import Jenkins

UNSECURED = "hudson.security.AuthorizationStrategy$Unsecured"
LOGGED_IN = "hudson.security.FullControlOnceLoggedInAuthorizationStrategy"
MATRIX = "hudson.security.GlobalMatrixAuthorizationStrategy"
PROJECT_MATRIX = "hudson.security.ProjectMatrixAuthorizationStrategy"
ROLE_BASED = "com.michelin.cio.hudson.plugins.rolestrategy.RoleBasedAuthorizationStrategy"
_READING = ("Overall/Read", "Job/Read", "Job/Discover", "View/Read")


@dataclass(frozen=True, slots=True)
class Login:
    name: str
    by_token: bool = False

    def matches(self, kind: str, sid: str) -> bool:
        """`kind` is USER, GROUP or EITHER. What anonymous may do, everyone may."""
        if kind != "GROUP" and sid.lower() in (self.name.lower(), "anonymous"):
            return True
        return kind != "USER" and sid == "authenticated" and self is not ANONYMOUS


ANONYMOUS = Login("anonymous")


def is_allowed(jenkins: Jenkins, login: Login, permission: str, item: Item) -> bool:
    if permission in OPTIONAL and permission in switched_off(jenkins.home):
        permission = implied_by(permission)
    strategy = jenkins.config.child("authorizationStrategy")
    name = strategy.attributes["class"]
    if name == UNSECURED:
        return True
    if name in (MATRIX, PROJECT_MATRIX):
        if name == PROJECT_MATRIX and not _in_matrix(strategy, login, ADMINISTER):
            return _in_project_matrix(strategy, login, permission, item)
        return _in_matrix(strategy, login, permission)
    if name == ROLE_BASED:
        return _in_roles(strategy, login, permission, item)
    if name == LOGGED_IN and login is not ANONYMOUS:
        return True
    # The legacy strategy gives more only to the group `admin`, which no login here is in.
    return permission in _READING and strategy.value("denyAnonymousReadAccess") != "true"


def _in_matrix(matrix: Node, login: Login, permission: str) -> bool:
    for entry in matrix.all("permission"):
        kind, granted, sid = parse_grant(entry.text or "")
        if granted in granting(permission) and login.matches(kind, sid):
            return True
    return False


def _in_project_matrix(strategy: Node, login: Login, permission: str, item: Item) -> bool:
    for each in reversed(item.lineage):
        if "AuthorizationMatrixProperty" not in each.xml:
            continue
        for matrix in each.config().all("properties/*"):
            if not matrix.tag.endswith(".AuthorizationMatrixProperty"):
                continue
            if _in_matrix(matrix, login, permission):
                return True
            inheritance = matrix.child("inheritanceStrategy").attributes.get("class", "")
            if inheritance.endswith("NonInheritingStrategy"):
                return False
            if inheritance.endswith("InheritGlobalStrategy"):
                return _in_matrix(strategy, login, permission)
    return _in_matrix(strategy, login, permission)


def _in_roles(strategy: Node, login: Login, permission: str, item: Item) -> bool:
    for roles in strategy.all("roleMap"):
        for role in roles.all("role"):
            granted = {each.text for each in role.all("permissions/permission")}
            if granted.isdisjoint(granting(permission)) or not any(
                login.matches(sid.attributes.get("type", "either").upper(), sid.text or "")
                for sid in role.all("assignedSIDs/sid")
            ):
                continue
            if roles.attributes.get("type") == "globalRoles":
                return True
            if roles.attributes.get("type") == "projectRoles" and _covers(role, permission, item):
                return True
    return False


def _covers(role: Node, permission: str, item: Item) -> bool:
    if not item.lineage or permission.startswith("Overall/"):
        return False
    try:
        return bool(re.fullmatch(role.attributes.get("pattern", ".*"), item.full_name))
    except re.error:
        return False
