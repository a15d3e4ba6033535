"""Authorization strategies, and the matrix that a job or folder may have of its own."""

from __future__ import annotations

import re

from jenkins_cm.sandbox.model.failures import JavaException
from jenkins_cm.sandbox.model.permissions import IDS, parse_grant
from jenkins_cm.sandbox.xstream.markup import Node
from jenkins_cm.sandbox.xstream.schema import FLAG, REPEATED, TRUE, Field, JavaClass, many, one

_INHERIT = "org.jenkinsci.plugins.matrixauth.inheritance.InheritParentStrategy"
_MATRIX = {"permission": REPEATED}
_OWN_MATRIX = {"inheritanceStrategy": one(default=_INHERIT)} | _MATRIX
_ENTRIES = {
    kind: f"org.jenkinsci.plugins.matrixauth.AuthorizationProperty_-Dsl{name}"
    for kind, name in {"USER": "User", "GROUP": "Group", "EITHER": "UserOrGroup"}.items()
}


def _order_grants(matrix: Node) -> None:
    """Grants are a set, written in order. One whose permission is unknown is dropped."""
    grants = set()
    for entry in matrix.all("permission"):
        kind, permission, sid = parse_grant(entry.text or "")
        if permission in IDS.values():
            grants.add((permission, kind, sid))
    matrix.remove("permission")
    matrix.children += [
        Node("permission", f"{kind}:{permission}:{sid}".removeprefix("EITHER:"))
        for permission, kind, sid in sorted(grants)
    ]


def _grant_entries(matrix: Node) -> None:
    kinds = {tag: kind for kind, tag in _ENTRIES.items()}
    for entry in matrix.all("entries/*"):
        for name in (each.text or "" for each in entry.all("permissions/*")):
            if name not in (*IDS, *IDS.values()):
                message = f"Permission cannot be null for: {entry.value('name')}"
                raise JavaException("java.lang.IllegalArgumentException", message)
            grant = f"{kinds[entry.tag]}:{IDS.get(name, name)}:{entry.value('name')}"
            matrix.children.append(Node("permission", grant))


def _list_entries(matrix: Node) -> None:
    names = {id: name for name, id in IDS.items()}
    entries: dict[tuple[str, str], Node] = {}
    for grant in matrix.all("permission"):
        kind, permission, sid = parse_grant(grant.text or "")
        entry = entries.setdefault((sid, kind), Node(_ENTRIES[kind], children=[Node("name", sid)]))
        entry.child("permissions").children.append(Node("string", names[permission]))
    matrix.put(Node("entries", children=[entries[key] for key in sorted(entries)]))


def _check_pattern(pattern: str) -> None:
    """Only for what Java's regular expressions and Python's both refuse."""
    try:
        re.compile(pattern)
    except re.error as error:
        if error.msg.startswith(("missing )", "unbalanced", "unterminated", "nothing to repeat")):
            raise JavaException("java.util.regex.PatternSyntaxException", error.msg) from None


def _order_roles(strategy: Node) -> None:
    maps = {each.attributes.get("type"): each.all("role") for each in strategy.all("roleMap")}
    strategy.children = [each for each in strategy.all("permissionTemplates") if each.children]
    for kind in ("globalRoles", "projectRoles", "slaveRoles"):
        roles = sorted(maps.get(kind, []), key=lambda role: role.attributes.get("name", ""))
        strategy.children.append(Node("roleMap", None, {"type": kind}, roles))
        for role in roles:
            _check_pattern(role.attributes.get("pattern", ".*"))
            granted = role.child("permissions")
            granted.children = [each for each in granted.children if each.text in IDS.values()]


def _deny_anonymous(strategy: Node) -> None:
    denied = strategy.value("allowAnonymousRead") == "false"
    strategy.put(Node("denyAnonymousReadAccess", str(denied)))


def _allow_anonymous(strategy: Node) -> None:
    allowed = strategy.value("denyAnonymousReadAccess") != "true"
    strategy.put(Node("allowAnonymousRead", str(allowed).lower()))


CLASSES = [
    JavaClass("hudson.security.AuthorizationStrategy$Unsecured"),
    JavaClass("hudson.security.LegacyAuthorizationStrategy"),
    JavaClass(
        "hudson.security.FullControlOnceLoggedInAuthorizationStrategy",
        {"denyAnonymousReadAccess": FLAG},
        transient={"allowAnonymousRead": TRUE},
        construct=_deny_anonymous,
        getters=_allow_anonymous,
    ),
    *(
        JavaClass(
            f"hudson.security.{scope.title()}MatrixAuthorizationStrategy",
            _MATRIX,
            migrate=_order_grants,
            stamped=False,
        )
        for scope in ("global", "project")
    ),
    *(
        JavaClass(
            f"{package}.AuthorizationMatrixProperty",
            _OWN_MATRIX,
            migrate=_order_grants,
            stamped=False,
            transient={"entries": many()},
            construct=_grant_entries,
            getters=_list_entries,
        )
        for package in ("hudson.security", "com.cloudbees.hudson.plugins.folder.properties")
    ),
    JavaClass(_INHERIT, stamped=False),
    JavaClass(
        "com.michelin.cio.hudson.plugins.rolestrategy.RoleBasedAuthorizationStrategy",
        {"permissionTemplates": Field("free"), "roleMap": Field("free", repeated=True)},
        migrate=_order_roles,
        stamped=False,
    ),
]
